// `npm run record:kubefleet [-- SCENARIO...]`: writes libs/testing/src/recordings anew, or only those of some scenarios.
import { heartbeats } from './operations.js';
import { startRealFleet, stopAll } from './real-fleet.js';
import { startRecorder } from './recorder.js';
import { MEMBERS, scenarios } from './scenarios.js';

const { default: findBinaries } = await import(
  new URL('../../libs/testing/src/find-binaries.js', import.meta.url).href
);
findBinaries();

const wanted = process.argv.slice(2);
const stops: (() => unknown)[] = [];
try {
  const fleet = await startRealFleet(MEMBERS, (stop) => stops.push(stop));
  const { groups, last } = scenarios(fleet, await startRecorder(fleet));
  const record = async (group: (typeof last)[]) => {
    for (const scenario of group.filter(({ name }) => wanted.length === 0 || wanted.includes(name))) {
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
