// The entry point of `nest start hub`, which serves with the default options. `unmoor serve` is the one with flags.
import { startHub } from './start.js';

const hub = await startHub();
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => void hub.stop());
