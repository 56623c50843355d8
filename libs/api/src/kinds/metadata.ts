import type { Labels, OwnerReference } from '../object.js';
import { Int, NestedList, Open, REQUIRED, Checks, Text, TextList, TextMap, Time } from '../schema/fields.js';
import { LABEL_VALUE, NAME, NAMESPACE, upTo, type Format } from '../schema/formats.js';

const NAME_PREFIX: Format = {
  pattern: '^[a-z0-9][-a-z0-9.]*$',
  maxLength: 240,
  expected: 'the start of a name: lower-case letters, digits, "-" and "."',
};

@Open
class Owner implements OwnerReference {
  @Text("The owner's API version.", upTo(317), REQUIRED) apiVersion!: string;
  @Text("The owner's kind.", upTo(63), REQUIRED) kind!: string;
  @Text("The owner's name.", upTo(253), REQUIRED) name!: string;
  @Text("The owner's UID.", upTo(253), REQUIRED) uid!: string;
}

@Checks<Metadata>(({ name, generateName }) => (name || generateName ? undefined : 'set name, or generateName'))
export class Metadata {
  @Text('Unique among objects of the kind.', NAME) name?: string;
  @Text('A prefix from which a unique name is made.', NAME_PREFIX) generateName?: string;
  @Text('For namespaced kinds.', NAMESPACE) namespace?: string;
  @TextMap('Labels, for selectors.', LABEL_VALUE) labels?: Labels;
  @TextMap('Annotations.', upTo(262_144)) annotations?: Labels;
  @TextList('A deleted object stays until this list is empty.', upTo(317)) finalizers?: string[];
  @NestedList('The objects that this one belongs to.', Owner) ownerReferences?: OwnerReference[];
  @Text('Set by the hub.', NAME) uid?: string;
  @Text('Set by the hub. An update that carries it fails if the object has changed since.') resourceVersion?: string;
  @Int('Set by the hub: counts changes to the spec.') generation?: number;
  @Time('Set by the hub.') creationTimestamp?: string;
  @Time('Set by the hub when deletion starts.') deletionTimestamp?: string;
}
