// A member's properties, by the names that property selectors and sorters use.
import { isRecord, labelOf, type Labels } from '#api/object';
import { clip, compareText } from '#api/words';
import type { MemberStatus } from '../schemas.js';
import type { Fault } from './fault.js';
import { parseQuantity, type Quantity } from './quantity.js';

const RESOURCE_PREFIX = 'resources.kubernetes-fleet.io/';
/** The scheduler splits the name at every "-", so it cannot read a resource such as ephemeral-storage. */
const RESOURCE_PROPERTY = /^(total|allocatable|available)-[^-]+$/;

const entriesOf = (map: unknown): [string, unknown][] => (isRecord(map) ? Object.entries(map) : []);
const textOf = (value: unknown): string => (typeof value === 'string' || typeof value === 'number' ? `${value}` : '');

/** Sorted by name, and without observation times, so that two reports of the same values compare equal. */
export function readProperties({ properties, resourceUsage }: MemberStatus = {}): Labels | undefined {
  const { capacity: total, allocatable, available } = resourceUsage ?? {};
  const entries = [
    ...entriesOf(properties)
      .filter(([name]) => !name.startsWith(RESOURCE_PREFIX))
      .map(([name, property]) => [name, textOf(isRecord(property) ? property.value : undefined)] as const),
    ...Object.entries({ total, allocatable, available }).flatMap(([type, amounts]) =>
      entriesOf(amounts).map(([name, amount]) => [`${RESOURCE_PREFIX}${type}-${name}`, textOf(amount)] as const),
    ),
  ];
  return entries.length > 0 ? Object.fromEntries(entries.sort(([a], [b]) => compareText(a, b))) : undefined;
}

/** A plan reads the same values many thousands of times, so they are cached for as long as the member's facts live. */
const parsed = new WeakMap<Labels, Map<string, Quantity | Fault>>();

/** The reader returns a member's value of the property, or undefined if the member reports none. */
export function readerOf(
  property: string,
): (member: { name: string; properties?: Labels }) => Quantity | Fault | undefined {
  if (property.startsWith(RESOURCE_PREFIX) && !RESOURCE_PROPERTY.test(property.slice(RESOURCE_PREFIX.length))) {
    const fault = { fault: `${clip(property, 120)} is not a resource property that it can read` };
    return () => fault;
  }
  return ({ name, properties }) => {
    if (!properties) return undefined;
    let values = parsed.get(properties);
    if (!values) parsed.set(properties, (values = new Map<string, Quantity | Fault>()));
    const known = values.get(property);
    if (known) return known;
    const text = labelOf(properties, property);
    if (text === undefined) return undefined;
    const value = parseQuantity(text) ?? {
      fault: `${name} reports ${clip(property, 120)} as "${clip(text, 40)}", which is not a quantity`,
    };
    values.set(property, value);
    return value;
  };
}
