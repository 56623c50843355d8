import { SwaggerModule } from '@nestjs/swagger';
import { realRuntime, sleep } from '#runtime/runtime';
import { AdmissionService } from './admission/admission.service.js';
import { sameOrigin } from './auth/same-origin.middleware.js';
import { authenticates, checkOptions, DEFAULT_OPTIONS, isLoopback, type HubOptions } from './config/hub-options.js';
import { readKeyPair, reloadKeyPair } from './config/key-pair.js';
import { openLog } from './config/logger.js';
import { RetentionService } from './history/retention.service.js';
import { createApplication, listen } from './http/application.js';
import { createOpenApiDocument } from './http/openapi.js';
import { rateLimiter } from './http/rate-limit.middleware.js';
import { HubModule } from './hub.module.js';
import { ReconcilersService } from './reconcilers/reconcilers.service.js';
import type { Simulation } from './reconcilers/simulation.js';
import { StoreService } from './store/store.service.js';

/** If unmoor is not ready by then, it announces its address anyway, and /readyz says what is missing. */
const READY_WITHIN_MS = 3000;
/** How long the requests in flight get to finish at shutdown. */
const GRACE_MS = 5000;

export interface RunningHub {
  url: string;
  simulation?: Simulation;
  stop(): Promise<void>;
}

export async function startHub(given: Partial<HubOptions> = {}): Promise<RunningHub> {
  const options = { ...DEFAULT_OPTIONS, ...given };
  checkOptions(options);
  const runtime = realRuntime(openLog(options.logLevel));
  const { host, port, tlsCert: cert, tlsKey: key } = options;
  const httpsOptions = cert === undefined ? undefined : await readKeyPair('--tls', { cert, key });
  const app = await createApplication({ module: HubModule }, { options, runtime }, httpsOptions, GRACE_MS);
  let stopping: Promise<void> | undefined;
  const stop = (): Promise<void> => (stopping ??= app.close());

  try {
    // These are Express middleware so that they cover Swagger's routes too. The origin is checked first, so that a
    // foreign page cannot use up the rate limit of the loopback address.
    app.use(sameOrigin({ loopbackOnly: !authenticates(options) }), rateLimiter(options.requestsPerMinute));
    SwaggerModule.setup('api/docs', app, () => createOpenApiDocument(app), {
      customSiteTitle: 'unmoor API',
      swaggerOptions: { validatorUrl: null },
    });

    // Nest's bootstrap hooks run before a port is bound. The reconcilers are started here instead, after both
    // listeners, so that a process that cannot have its ports evicts nothing.
    const url = await listen(app, host, port, ({ code, message }) => {
      const cause = code === 'EADDRINUSE' ? 'the port is in use; stop what holds it, or give another --port' : message;
      return `cannot listen on ${host}:${port}: ${cause}`;
    });
    if (httpsOptions) reloadKeyPair(app, '--tls', { cert, key });
    const webhook = await app.get(AdmissionService).listen();
    const reconcilers = app.get(ReconcilersService);
    reconcilers.start();

    const { store, history } = app.get(StoreService);
    const overdue = AbortSignal.timeout(READY_WITHIN_MS);
    const isReady = (): boolean => reconcilers.problems().length === 0 && !history.isOpening;
    while (!isReady() && !overdue.aborted) await sleep(runtime, 20, overdue);
    void app.get(RetentionService).prune();

    const { log } = runtime;
    const settings = { mode: store.mode, simulated: options.simulate, authenticates: authenticates(options) };
    log.info({ url, webhook, ...settings }, 'listening');
    if (!isLoopback(host) && !cert)
      log.warn({}, 'tokens cross the network unencrypted; add --tls-cert and --tls-key, or a proxy that ends TLS');
    return { url, simulation: reconcilers.simulation, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
