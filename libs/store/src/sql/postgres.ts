import { DataSource } from 'typeorm';
import { ApiError, messageOf } from '#api/errors';
import { Connection } from './connection.js';
import { migrate, schemaOptions } from './migrate.js';

const CONNECT_TIMEOUT_MS = 5000;
const QUERY_TIMEOUT_MS = 30_000;

/** The URL without its password, which may also be in the query. */
function withoutPassword(location: string): string {
  const url = URL.canParse(location) ? new URL(location) : undefined;
  // An "@" after the host is the end of a password that was cut short by a "/", "?" or "#" in it.
  if (!url || url.hash || url.pathname.includes('@') || (!url.username && /^[^=]*@/.test(url.search))) {
    const form = 'postgres://USER:PASSWORD@HOST:PORT/DATABASE, with the password percent-encoded';
    throw new ApiError('Invalid', `cannot read the database URL; write ${form}`);
  }
  return `${url.protocol}//${url.username && `${url.username}@`}${url.host}${url.pathname}`;
}

function adviceOn(error: unknown): string {
  const code = String((error as { code?: unknown }).code);
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID') return "use a host name that the server's certificate covers";
  return /CERT|SIGNATURE/.test(code)
    ? "unlike in psql, every sslmode checks the certificate; to trust a private authority, add sslrootcert=FILE to the URL's query"
    : 'check the server and the URL';
}

export async function openPostgres(url: string): Promise<Connection> {
  const label = withoutPassword(url);
  const explain = (error: unknown): ApiError =>
    new ApiError('Unavailable', `cannot use the database ${label}: ${messageOf(error)}; ${adviceOn(error)}`);
  const source = new DataSource({
    type: 'postgres',
    applicationName: 'unmoor',
    connectTimeoutMS: CONNECT_TIMEOUT_MS,
    installExtensions: false,
    // The driver reads the URL itself: TypeORM's reading of it knows fewer forms.
    extra: { connectionString: url, query_timeout: QUERY_TIMEOUT_MS, keepAlive: true },
    ...schemaOptions('postgres'),
  });
  await source.initialize().catch((error: unknown) => Promise.reject(explain(error)));
  const connection = new Connection(source, explain);
  try {
    await migrate(connection, label);
    return connection;
  } catch (error) {
    await connection.close();
    throw error;
  }
}
