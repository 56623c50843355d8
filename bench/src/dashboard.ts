import { startBrowser } from '#testing/browser';
import { UNMOOR, withContender } from './contenders.js';
import { timeEach } from './latency.js';
import type { Rig } from './rig.js';
import { fleetOf, secondsOf, SIZES } from './scale.js';
import { median, rounded, type Row } from './statistics.js';

const SAMPLES = 30;

export async function dashboard(rig: Rig): Promise<Row[]> {
  const browser = await startBrowser();
  const measureAt = (clusters: number) => {
    const { work, manifests } = fleetOf(clusters);
    return withContender(rig, UNMOOR, { manifests }, async (evictions, daemon: any) => {
      const evictMs = (from: number) => timeEach(rig, UNMOOR, evictions, work.slice(from, from + SAMPLES)).then(median);
      await evictMs(0);
      const unwatchedMs = await evictMs(SAMPLES);
      const { page } = await browser.open(daemon.url);
      const firstSeconds = await secondsOf(() => page.getByRole('grid').waitFor({ timeout: 120_000 }));
      const searchesMs: number[] = [];
      for (let cluster = 11; cluster < 11 + SAMPLES; cluster++) {
        const seconds = await secondsOf(async () => {
          await page.getByRole('searchbox').fill(`c${cluster}`);
          await page.keyboard.press('Enter');
          await page.locator(`[aria-label="Cluster c${cluster}"] .verdict:not(.unknown)`).waitFor();
        });
        searchesMs.push(seconds * 1000);
      }
      const watchedMs = await evictMs(2 * SAMPLES);
      await page.close();
      return { firstSeconds, searchMs: median(searchesMs), unwatchedMs, watchedMs };
    });
  };
  try {
    const [small, large] = [await measureAt(SIZES[0]!), await measureAt(SIZES[1]!)];
    return [
      {
        work: 'Dashboard at 1,000 clusters and 100,000 bindings: the first viewer waits',
        figures: `${rounded(large.firstSeconds)} s; ${rounded(small.firstSeconds)} s at a tenth`,
        value: large.firstSeconds / small.firstSeconds,
        target: ['≤', 12, '×'],
      },
      {
        work: "From typing a cluster's name there to its answer, p50",
        figures: `${rounded(large.searchMs)} ms; ${rounded(small.searchMs)} ms at a tenth`,
        value: large.searchMs / small.searchMs,
        target: ['≤', 2, '×'],
      },
      {
        work: 'One eviction there while the page is open, p50',
        figures: `${rounded(large.watchedMs)} ms; ${rounded(large.unwatchedMs)} ms while it is not`,
        value: large.watchedMs / large.unwatchedMs,
        target: ['≤', 2, '×'],
      },
    ];
  } finally {
    await browser.stop();
  }
}
