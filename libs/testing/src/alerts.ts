import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { parseYaml } from './parse-yaml.js';

export const ALERTS_FILE = fileURLToPath(new URL('../../../deploy/chart/files/alerts.yaml', import.meta.url));

export const ALERTS: { alert: string; expr: string; annotations: { runbook: string } }[] = parseYaml(
  readFileSync(ALERTS_FILE, 'utf8'),
).groups.flatMap(({ rules }) => rules);
