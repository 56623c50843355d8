import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { DOCTOR_CHECKS } from '#api/assessment';
import { BLOCKER_CODES } from '#api/codes';
import { ALERTS } from '#testing/alerts';
import { pages, REFERENCE } from '../scripts/reference/pages.js';

const ROOT = new URL('../', import.meta.url);
const RUNBOOK = new URL('docs/runbook.md', ROOT);

const proseOf = (page: URL) => readFileSync(page, 'utf8').replace(/^ *```[^]*?^ *```$/gm, '');

/** As GitHub makes them from headings. */
const anchorsOf = (page: URL) =>
  [...proseOf(page).matchAll(/^#+ (.*)$/gm)].map(([, title = '']) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

const resolves = (target: URL) =>
  existsSync(target) && (target.hash === '' || anchorsOf(target).includes(target.hash.slice(1)));

test('docs/reference is what `npm run generate` writes', async () => {
  for (const [name, text] of Object.entries(await pages()))
    expect(readFileSync(new URL(name, REFERENCE), 'utf8')).toBe(text);
});

test('every relative link and anchor resolves', () => {
  const manual = readdirSync(new URL('docs', ROOT), { recursive: true, encoding: 'utf8' });
  const links = ['README.md', ...manual.filter((name) => name.endsWith('.md')).map((name) => `docs/${name}`)].flatMap(
    (name) => {
      const page = new URL(name, ROOT);
      return [...proseOf(page).matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, link = '']) => ({ name, link, page }));
    },
  );
  expect(links.length).toBeGreaterThan(100);
  const broken = links.filter(({ link, page }) => !resolves(new URL(link, page)));
  expect(broken.map(({ name, link }) => `${name}: ${link}`)).toEqual([]);
});

test('the runbook has a remedy for every code and finding, and for nothing else', () => {
  const codesUnder = (...headings: string[]) => {
    const sections = proseOf(RUNBOOK).split(/^## /m);
    const text = sections.filter((section) => headings.some((heading) => section.startsWith(heading))).join('');
    const firstCells = [...text.matchAll(/^\| (`.*?) \|.*\w.* \|$/gm)].map(([, cell = '']) => cell);
    return firstCells.flatMap((cell) => cell.match(/\w+/g)).sort();
  };
  expect(codesUnder('Eviction codes', 'Drain blockers')).toEqual(BLOCKER_CODES.toSorted());
  expect(codesUnder("Doctor's findings")).toEqual(DOCTOR_CHECKS.toSorted());
});

test('each alert points to its own section of the runbook', () => {
  const sections = anchorsOf(RUNBOOK).filter((anchor) => anchor.startsWith('unmoor'));
  expect(ALERTS.map(({ alert }) => alert.toLowerCase())).toEqual(sections);
  expect(ALERTS.map(({ annotations }) => annotations.runbook)).toEqual(sections.map((id) => `docs/runbook.md#${id}`));
});
