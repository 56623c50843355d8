// npm run simulate:pods -- [SEEDS]
import { simulatePods } from './simulate.js';

const seeds = Number(process.argv[2] ?? 200);
if (!Number.isInteger(seeds) || seeds < 1) {
  console.error('usage: npm run simulate:pods -- [SEEDS]');
  process.exit(2);
}
Error.stackTraceLimit = 0;
let failures = 0;
for (let seed = 1; seed <= seeds; seed++) {
  const { violations } = await simulatePods(seed);
  if (violations.length > 0) console.log(`seed ${seed}: ${violations.join('; ')}`);
  failures += Math.sign(violations.length);
}
console.log(`seeds 1 to ${seeds}: ${failures} failed`);
process.exitCode = failures > 0 ? 1 : 0;
