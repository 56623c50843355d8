import type { Runtime } from '#runtime/runtime';
import type { HubOptions } from './hub-options.js';

/** What the process was started with: its flags, and its clock and log. */
export class ConfigService {
  constructor(
    readonly options: HubOptions,
    readonly runtime: Runtime,
  ) {}
}
