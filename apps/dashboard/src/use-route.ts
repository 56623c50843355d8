import { useEffect, useState } from 'preact/hooks';

/** The selected cluster and the filters. They are kept in the URL fragment, so that a view can be shared as a link. */
interface UrlState {
  cluster: string;
  search: string;
  answer: string;
}

function readUrl(): UrlState {
  const given = new URLSearchParams(location.hash.slice(1));
  return { cluster: given.get('cluster') ?? '', search: given.get('search') ?? '', answer: given.get('answer') ?? '' };
}

export const PANEL_ID = 'panel';

export interface Route extends UrlState {
  navigate: (change: Partial<UrlState>) => void;
}

export function useRoute(): Route {
  const [urlState, setUrlState] = useState(readUrl);
  useEffect(() => {
    const update = (): void => setUrlState(readUrl());
    addEventListener('hashchange', update);
    return () => removeEventListener('hashchange', update);
  }, []);
  useEffect(() => {
    const hash = new URLSearchParams(Object.entries({ ...urlState }).filter(([, value]) => value)).toString();
    history.replaceState(null, '', hash ? `#${hash}` : location.pathname);
  }, [urlState]);
  const navigate = (change: Partial<UrlState>): void => {
    if (change.cluster && change.cluster === urlState.cluster) document.getElementById(PANEL_ID)?.focus();
    setUrlState((old) => ({ ...old, ...change }));
  };
  return { ...urlState, navigate };
}
