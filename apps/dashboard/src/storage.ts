/** A value in web storage. If the browser refuses storage, the value is kept in memory until the page is left. */
export function storedValue(
  where: 'localStorage' | 'sessionStorage',
  key: string,
): { get(): string; set(value: string): void } {
  let value = '';
  const attempt = (access: () => void): void => {
    try {
      access();
    } catch {
      // Storage is not available, so only the value in memory is used.
    }
  };
  attempt(() => (value = window[where].getItem(key) ?? ''));
  return {
    get: () => value,
    set(next) {
      value = next;
      attempt(() => (next ? window[where].setItem(key, next) : window[where].removeItem(key)));
    },
  };
}
