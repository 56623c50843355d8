// How a running drain is shown on stderr: redrawn on a terminal, and as plain lines anywhere else.
import { isDrainFinished } from '#api/codes';
import type { ClusterProgress } from '#api/kinds/drain';
import { PROGRAM } from '../invocation.js';
import { culpritOf, earlierCordonLine, evictedOf, stayersOf } from '../output/drains.js';
import { Screen } from '../output/screen.js';
import { note } from '../output/terminal.js';
import { linesOf } from './board.js';
import type { Drain } from './drain.js';

const MAX_REMEMBERED_LINES = 50_000;
const CLOCK_MS = 1000;

export interface Progress {
  show(drain: Drain): void;
  /** What is being done about a drained cluster. */
  mark(cluster: string, activity: string): void;
  say(line: string): void;
  close(): void;
}

interface Setting {
  /** The command line that attaches to this drain. */
  again: string;
  runsCommands: boolean;
}

export function progressFor(setting: Setting): Progress {
  return process.stderr.isTTY && process.env.TERM !== 'dumb' ? live(setting) : plainLines(setting);
}

function pausedLine({ again }: Setting): string {
  return `Paused. \`${again} --resume\` goes on.`;
}

/** Gives a function that names each earlier cordon of a drain once. */
function cordonWarner(say: (line: string) => void): (drain: Drain) => void {
  const said = new Set<string>();
  return ({ spec, status }) => {
    for (const line of status?.clusters?.flatMap((cluster) => earlierCordonLine(spec, cluster) ?? []) ?? []) {
      if (!said.has(line)) say(line);
      said.add(line);
    }
  };
}

function live(setting: Setting): Progress {
  const activities = new Map<string, string>();
  const activityOf = (cluster: string): string =>
    activities.get(cluster) ?? (setting.runsCommands ? 'next for the command' : 'to be uncordoned');
  let drain: Drain | undefined;
  const screen = new Screen((size) => {
    const footer = drain?.spec.paused ? pausedLine(setting) : 'Ctrl-C detaches; the drain goes on.';
    return drain ? linesOf({ drain, activityOf, footer }, size) : [];
  });
  const clock = setInterval(screen.refresh, CLOCK_MS);
  const warnOfCordons = cordonWarner((line) => screen.say(line));
  return {
    show: (seen) => {
      drain = seen;
      warnOfCordons(seen);
      screen.refresh();
    },
    mark: (cluster, activity) => {
      activities.set(cluster, activity);
      screen.refresh();
    },
    say: (line) => screen.say(line),
    close: () => {
      clearInterval(clock);
      screen.close();
    },
  };
}

function lineOf(cluster: ClusterProgress, { runsCommands }: Setting): string {
  const { name, phase, evicted, waiting, awaiting } = cluster;
  if (phase === 'Skipped') return `${name}: Skipped`;
  if (awaiting !== undefined) return `${name}: uncordoned, and waiting for ${awaiting}`;
  const facts = [phase, `${evictedOf(cluster)}/${evicted + waiting} evicted`, ...stayersOf(cluster)].join(', ');
  const next = phase === 'AwaitingUncordon' && !runsCommands ? `; \`${PROGRAM} uncordon ${name}\` ends its turn` : '';
  return `${name}: ${facts}${next}`;
}

function plainLines(setting: Setting): Progress {
  const said = new Set<string>();
  const once = (line: string): void => {
    if (said.has(line)) return;
    if (said.size === MAX_REMEMBERED_LINES) said.clear();
    said.add(line);
    note(line);
  };
  let wasPaused = false;
  const warnOfCordons = cordonWarner(note);
  return {
    show: (drain) => {
      warnOfCordons(drain);
      const { clusters = [], blockers = [] } = drain.status ?? {};
      const { paused = false } = drain.spec;
      if (paused !== wasPaused) note(paused ? pausedLine(setting) : 'Resumed.');
      wasPaused = paused;
      for (const cluster of clusters)
        if (!['Pending', 'Cordoning'].includes(cluster.phase)) once(lineOf(cluster, setting));
      // The result names the last blockers. Of the clusters that wait for a turn, the first speaks for all.
      if (isDrainFinished(drain)) return;
      const pending = new Set(clusters.filter(({ phase }) => phase === 'Pending').map(({ name }) => name));
      const next = blockers.find(({ cluster }) => pending.has(cluster));
      for (const blocker of blockers.filter((each) => each === next || !pending.has(each.cluster)))
        once(`${blocker.cluster}: ${culpritOf(blocker)}: ${blocker.message}`);
    },
    mark: (cluster, activity) => note(`${cluster}: ${activity}`),
    say: note,
    close: () => undefined,
  };
}
