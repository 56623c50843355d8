// `npm run record:kubefleet`: writes e2e/recordings anew.
import { startRealFleet, stopAll } from '../support/real-fleet.js';
import { heartbeats } from './operations.js';
import { startRecorder } from './recorder.js';
import { MEMBERS, scenarios } from './scenarios.js';

const { default: findBinaries } = await import(new URL('../support/find-binaries.js', import.meta.url).href);
findBinaries();

const stops: (() => unknown)[] = [];
try {
  const fleet = await startRealFleet(MEMBERS, (stop) => stops.push(stop));
  const { groups, last } = scenarios(fleet, await startRecorder(fleet));
  const record = async (group: (typeof last)[]) => {
    for (const scenario of group) {
      try {
        const recording = await scenario();
        // A placement's status follows that of its bindings by a moment.
        await heartbeats(fleet, 'm1', 1);
        recording.save();
      } catch (error) {
        console.error(`${scenario.name} was not recorded:`, error);
        process.exitCode = 1;
      }
    }
  };
  await Promise.all(groups.map(record));
  await record([last]);
} finally {
  await stopAll(stops);
}
