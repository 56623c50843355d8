import type { VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import { storedValue } from './storage.js';

const storedTheme = storedValue('localStorage', 'unmoor.theme');

/** The page follows the system's colour scheme until this button overrides it. */
export function ThemeButton(): VNode {
  const [theme, setTheme] = useState(storedTheme.get());
  useLayoutEffect(() => {
    document.documentElement.style.colorScheme = theme;
    storedTheme.set(theme);
  }, [theme]);
  const toggle = (): void => {
    const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
    const other = (theme || system) === 'dark' ? 'light' : 'dark';
    setTheme(other === system ? '' : other);
  };
  return (
    <button class="quiet" aria-label="Switch between light and dark" title="Light or dark" onClick={toggle}>
      <svg viewBox="0 0 16 16" width="16" height="16" aria-hidden="true">
        <circle cx="8" cy="8" r="6.5" fill="none" stroke="currentColor" stroke-width="1.5" />
        <path d="M8 1.5a6.5 6.5 0 0 1 0 13z" fill="currentColor" />
      </svg>
    </button>
  );
}
