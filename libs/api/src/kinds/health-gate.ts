import { validateJsonPath } from '../json-path.js';
import { Choice, exactlyOne, Int, Nested, REQUIRED, Checks, Text, TextList } from '../schema/fields.js';
import { NAME, NAMESPACE, upTo, type Format } from '../schema/formats.js';
import { SETTLE } from './budget-rules.js';

const URL_FORMAT: Format = {
  pattern: '^https?://[^/?#@ \\\\]+([/?][^ ]*)?$',
  maxLength: 2048,
  expected: 'an http:// or https:// URL with no user name or password in it',
};

const JSON_PATH: Format = {
  pattern: '^\\{[.$\\[].*\\}$',
  maxLength: 256,
  expected: 'a JSONPath in braces such as "{.status}"',
};

const FILE_NAME: Format = {
  pattern: '^[A-Za-z0-9_][-A-Za-z0-9_.]*$',
  maxLength: 253,
  expected: 'a plain name of letters, digits, "-", "_" and "."',
};

class SecretKeyRef {
  @Text("The Secret's namespace. A namespaced budget leaves it out and gets its own.", NAMESPACE) namespace?: string;
  @Text("The Secret's name.", NAME, REQUIRED) name!: string;
  @Text('The key inside the Secret.', FILE_NAME, REQUIRED) key!: string;
}

@Checks<ValueSource>(exactlyOne('secretRef', 'file'))
export class ValueSource {
  @Nested('Read the value from a Secret.', SecretKeyRef) secretRef?: SecretKeyRef;
  @Text("Read the value from this file in the hub's --health-gate-files directory.", FILE_NAME) file?: string;
}

const SCHEMES = ['Bearer', 'Basic', 'ApiKey'] as const;

class Authorization extends ValueSource {
  @Choice('The scheme. For Basic, the value is user:password.', SCHEMES, REQUIRED) type!: (typeof SCHEMES)[number];
}

@Checks<HttpProbe>(({ jsonPath }) => jsonPath && validateJsonPath(jsonPath))
export class HttpProbe {
  @Text("The address to GET. Its host must be in the hub's --health-gate-allow.", URL_FORMAT, REQUIRED) url!: string;
  @Text('Where the answer is in the JSON reply. Default "{.status}".', JSON_PATH) jsonPath?: string;
  @TextList('The answers that open the gate. Default [green].', upTo(256), { minItems: 1, maxItems: 32 })
  values?: string[];
  @Int('How long to wait for the whole reply. Default 2.', { min: 1, max: 30 }) timeoutSeconds?: number;
  @Nested('Send an Authorization header.', Authorization) authorization?: Authorization;
  @Nested('Trust only this PEM certificate authority.', ValueSource) ca?: ValueSource;
}

export class HealthGate {
  @Nested('What to ask.', HttpProbe, REQUIRED) http!: HttpProbe;
  @Int('How long after the last disruption a reading can be believed. Default 10.', SETTLE)
  settleSeconds?: number;
}
