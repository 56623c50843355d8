import { once } from 'node:events';
import { get as httpGet, type IncomingMessage } from 'node:http';
import { get as httpsGet, type RequestOptions } from 'node:https';
import { query, type JsonValue } from 'jsonpath-rfc9535';
import { messageOf } from '#api/errors';
import { validateJsonPath, queryOf } from '#api/json-path';
import type { HttpProbe } from '#api/kinds/health-gate';
import { clip, listOf } from '#api/words';
import type { GateReading } from '#engine/rules/rule';
import { allowListOf } from './allow-list.js';
import { authorizationOf, readValue, type SecretSources } from './gate-credentials.js';
import type { Prober } from './prober.js';

const MAX_REPLY_BYTES = 1024 * 1024;

interface ProberOptions extends Omit<SecretSources, 'namespace'> {
  /** The only hosts that may be called. */
  readonly allow?: readonly string[];
}

export function httpProber({ allow = [], ...stores }: ProberOptions): Prober {
  const allows = allowListOf(allow);
  return async (http, namespace, stop) => {
    const { timeoutSeconds = 2 } = http;
    const url = URL.canParse(http.url) ? new URL(http.url) : undefined;
    if (!url || !['http:', 'https:'].includes(url.protocol))
      return closed('its url is not an http:// or https:// address');
    if (!allows(url)) return closed(`${url.host} is not in the hub's --health-gate-allow; add it there`);
    // The CRD cannot validate a JSONPath, so an invalid one can arrive through kubectl.
    const pathError = http.jsonPath && validateJsonPath(http.jsonPath);
    if (pathError) return closed(`its ${pathError}`);

    // The query may hold a token, so messages leave it out.
    const address = url.origin + clip(url.pathname, 200);
    // This avoids AbortSignal.any, which on Node 20 leaks memory for as long as the `stop` signal lives.
    const request = new AbortController();
    const abort = (): void => request.abort();
    let timeout: AbortSignal | undefined;
    try {
      const sources = { ...stores, namespace };
      const { header, secrets } = await authorizationOf(http, sources);
      const ca = http.ca && (await readValue(http.ca, sources));
      // Node takes an empty CA to mean the system's.
      if (ca?.includes('-----BEGIN CERTIFICATE-----') === false) return closed('its ca is not a PEM certificate');
      const headers = { accept: 'application/json', ...(header && { authorization: header }) };
      timeout = AbortSignal.timeout(timeoutSeconds * 1000);
      for (const signal of [stop, timeout]) signal.addEventListener('abort', abort);
      const reply = await fetchJson(url, { headers, ca, agent: false, signal: request.signal });
      return interpret(reply, http, address, secrets);
    } catch (error) {
      if (!timeout) return closed(messageOf(error));
      return closed(`${address} ${timeout.aborted ? `did not answer within ${timeoutSeconds}s` : messageOf(error)}`);
    } finally {
      stop.removeEventListener('abort', abort);
      abort();
    }
  };
}

function closed(message: string): GateReading {
  return { open: false, message };
}

/** The caller puts the address in front of an error's message. No message quotes the reply. */
async function fetchJson(url: URL, options: RequestOptions): Promise<JsonValue> {
  const request = (url.protocol === 'https:' ? httpsGet : httpGet)(url, options).on('error', () => undefined);
  const [response] = (await once(request, 'response').catch((error: unknown) => {
    throw new Error(`cannot be reached: ${messageOf(error)}`);
  })) as [IncomingMessage];
  const { statusCode = 0 } = response;
  if (statusCode >= 300 && statusCode < 400)
    throw new Error(`answered with a redirect (HTTP ${statusCode}), which is never followed; use the final address`);
  if (statusCode < 200 || statusCode >= 300) throw new Error(`answered HTTP ${statusCode}`);

  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of response as AsyncIterable<Buffer>) {
      if ((bytes += chunk.length) > MAX_REPLY_BYTES) break;
      chunks.push(chunk);
    }
  } catch {
    throw new Error('broke off its reply');
  }
  if (bytes > MAX_REPLY_BYTES) throw new Error('sent a reply larger than the limit of 1 MiB');
  try {
    return JSON.parse(new TextDecoder().decode(Buffer.concat(chunks))) as JsonValue;
  } catch {
    throw new Error('sent a reply that is not valid JSON');
  }
}

function interpret(reply: JsonValue, http: HttpProbe, address: string, secrets: readonly string[]): GateReading {
  const { jsonPath = '{.status}', values = ['green'] } = http;
  const found = query(reply, queryOf(jsonPath));
  if (found.length === 0) return closed(`${address} sent a reply with nothing at ${jsonPath}`);

  // Objects and lists are never quoted, or the author of a budget could read whole replies of any allowed host.
  const answers = found.map((value) => (typeof value === 'object' && value !== null ? undefined : String(value)));
  const wrong = answers.findIndex((answer) => answer === undefined || !values.includes(answer));
  if (wrong < 0) return { open: true, message: `${address} says ${jsonPath} is as wanted` };
  const answer = answers[wrong];
  const quotable =
    answer !== undefined && /^[\w .-]{0,24}$/.test(answer) && !secrets.some((secret) => answer.includes(secret));
  const actual = quotable ? JSON.stringify(answer) : 'something else';
  const wanted = values.length > 1 ? `one of ${listOf(values)}` : values.join('');
  return closed(`${address} says ${jsonPath} is ${actual}, and it must be ${wanted}`);
}
