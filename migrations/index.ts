import { Initial } from './1798200000000-initial.js';

/** Oldest first. Each runs on SQLite and on PostgreSQL, and is never edited once released. */
export const MIGRATIONS = [Initial];
