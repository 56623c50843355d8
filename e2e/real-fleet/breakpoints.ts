// Holds a placement's move at one of its steps, so that a test can disturb it there. An admission webhook on the hub
// holds unmoor's own writes, and a health gate holds its decision. KubeFleet's writes are never held.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer as createHttpServer, type Server } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { HUB_USER } from '#testing/api-server';
import { named, placementOf, REPLACEMENT_LABEL } from './manifests.js';
import type { RealFleet } from './real-fleet.js';

/**
 * - recorded: the ledger names the replacement, and the request that creates its binding is on its way.
 * - created: its Deployment is on the member, and is not ready.
 * - available: it serves, and the health gate of the placement's budget is closed.
 * - granted: the ledger has reserved the old copy, and unmoor has yet to read the replacement once more.
 * - deleting: the request that deletes the old binding is on its way.
 * - deleted: the old binding is deleted, but the eviction is not finished, nor the replacement adopted.
 */
export type Step = 'recorded' | 'created' | 'available' | 'granted' | 'deleting' | 'deleted';

/** A write that has been held for this long is refused, and unmoor sends it again. */
const HOLD_MS = 25_000;

/** By the phase that unmoor is about to write to an eviction. */
const STEP_BEFORE: Record<string, Step> = { Evicting: 'granted', Evicted: 'deleted' };

export type Breakpoints = Awaited<ReturnType<typeof startBreakpoints>>;

/** The placement that an admission request is about, and the step that the request would end. */
function stepEndedBy({ operation, object, oldObject }: any): [string, Step?] {
  if (object?.kind === 'ClusterEviction') return [object.spec.placementName, STEP_BEFORE[object.status?.phase]];
  const placement = placementOf(object ?? oldObject);
  if (operation !== 'UPDATE') return [placement, operation === 'CREATE' ? 'recorded' : 'deleting'];
  const isAdoption = REPLACEMENT_LABEL in oldObject.metadata.labels && !(REPLACEMENT_LABEL in object.metadata.labels);
  return [placement, isAdoption ? 'deleted' : undefined];
}

export async function startBreakpoints({ hub, heldStarts }: RealFleet, onStop: (stop: () => unknown) => void) {
  const held = new Map<string, { step: Step; isReached: boolean }>();

  /** Whether the placement is held at the step, which it has then reached. */
  function stopsAt(placement: string, step?: Step): boolean {
    const breakpoint = held.get(placement);
    return breakpoint !== undefined && breakpoint.step === step && (breakpoint.isReached = true);
  }

  async function review(request: any) {
    const [placement, step] = stepEndedBy(request);
    const untilMs = Date.now() + HOLD_MS;
    while (stopsAt(placement, step) && Date.now() < untilMs) await sleep(100);
    const refusal = stopsAt(placement, step) && { code: 503, reason: 'ServiceUnavailable', message: 'held by a test' };
    const response = { uid: request.uid, allowed: !refusal, ...(refusal && { status: refusal }) };
    return { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response };
  }

  async function listen(server: Server): Promise<string> {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onStop(() => {
      held.clear();
      server.close().closeAllConnections();
    });
    return `127.0.0.1:${(server.address() as AddressInfo).port}`;
  }

  const gate = createHttpServer(({ url = '' }, response) =>
    response.end(JSON.stringify({ status: stopsAt(url.slice(1), 'available') ? 'red' : 'green' })),
  );
  const tls = { cert: readFileSync(hub.certFile), key: readFileSync(hub.keyFile) };
  const webhook = createHttpsServer(tls, (request, response) => {
    json(request)
      .then((body: any) => review(body.request))
      .then((reply) => response.setHeader('content-type', 'application/json').end(JSON.stringify(reply)))
      .catch((error: unknown) => response.writeHead(500).end(String(error)));
  });
  const [gateHost, webhookHost] = [await listen(gate), await listen(webhook)];

  const rule = (group: string, resource: string) => ({
    apiGroups: [group],
    apiVersions: ['v1beta1'],
    operations: ['CREATE', 'UPDATE', 'DELETE'],
    resources: [resource],
  });
  await hub.client.create({
    ...named({ apiVersion: 'admissionregistration.k8s.io/v1', kind: 'ValidatingWebhookConfiguration' }, 'breakpoints'),
    webhooks: [
      {
        name: 'breakpoints.example.com',
        clientConfig: { url: `https://${webhookHost}`, caBundle: tls.cert.toString('base64') },
        rules: [
          rule('placement.kubernetes-fleet.io', 'clusterresourcebindings'),
          rule('unmoor.dev', 'clusterevictions/status'),
        ],
        matchConditions: [{ name: 'unmoor', expression: `request.userInfo.username == '${HUB_USER}'` }],
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        timeoutSeconds: 30,
      },
    ],
  });

  return {
    /** For `--health-gate-allow`. */
    gateHost,
    /** The rule that a placement's budget needs for the step `available`. */
    gateOf: (placement: string) => ({ http: { url: `http://${gateHost}/${placement}` }, settleSeconds: 0 }),
    hold(placement: string, step: Step) {
      held.set(placement, { step, isReached: false });
      if (step === 'created') heldStarts.add(placement);
    },
    /** Whether unmoor has sent the write, or asked the gate, that is held. Only the member can tell for `created`. */
    isReached: (placement: string) => held.get(placement)?.isReached === true,
    release(placement: string) {
      held.delete(placement);
      heldStarts.delete(placement);
    },
  };
}
