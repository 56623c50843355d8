import { chromium, type BrowserContextOptions } from 'playwright-core';
import { binary } from './daemon.js';

const QUIET = ['disable-gpu', 'disable-quic', 'disable-background-networking', 'disable-component-update'];

export async function startBrowser() {
  const browser = await chromium.launch({ executablePath: binary('chromium'), args: QUIET.map((flag) => `--${flag}`) });
  /** `faults` gathers what the page must never do: throw, raise a dialog, break its policy or ask another host. */
  async function open(url: string, options: BrowserContextOptions = {}) {
    const page = await browser.newPage({ viewport: { width: 1440, height: 940 }, ...options });
    page.setDefaultTimeout(30_000);
    const faults: string[] = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('dialog', (dialog) => void dialog.dismiss().finally(() => faults.push(`dialog: ${dialog.message()}`)));
    page.on('console', (line) => /Content Security|Trusted/.test(line.text()) && faults.push(line.text()));
    page.on('request', (sent) => new URL(sent.url()).origin !== new URL(url).origin && faults.push(sent.url()));
    await page.goto(url);
    return { page, faults };
  }
  return { open, stop: () => browser.close() };
}
