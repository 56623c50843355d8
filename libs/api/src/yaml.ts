import { dump } from 'js-yaml';

/** Quotes every string that YAML 1.1, which kubectl reads, would take for something else, such as "yes". */
export function toYaml(value: unknown): string {
  return dump(value, { lineWidth: -1, noRefs: true, skipInvalid: true, quoteStyle: 'double' });
}
