import { Injectable } from '@nestjs/common';
import type { Response } from 'express';
import type { Diagnosis } from '#api/assessment';
import type { RebalanceScope } from '#api/rebalance-plan';
import type { DoctorOptions } from '#api/unmoor-client';
import { requireTargets } from '#services/require-targets';
import type { UnmoorService } from '#services/unmoor-service';
import { ConfigService } from '../config/config.service.js';
import { sendChunks } from '../http/streaming.js';
import { ReconcilersService } from '../reconcilers/reconcilers.service.js';
import { MAX_INLINE_BYTES } from '../resources/object-parser.js';
import { WorkersService, type Task } from '../workers/workers.service.js';
import { copyOf } from './fleet-copy.js';
import { drainSpecIn } from './plan-request.js';

/** A reader must take this much every 30 seconds. */
const CHUNK_BYTES = 256 * 1024;
const ON_OWN_MACHINE = 'run it on your own machine with --kubeconfig or -f';

/** Answers what needs the whole fleet worked through, on another thread: for a large fleet that takes many seconds. */
@Injectable()
export class PlansService {
  constructor(
    private readonly config: ConfigService,
    private readonly reconcilers: ReconcilersService,
    private readonly workers: WorkersService,
  ) {}

  async sendDrainPlan(service: UnmoorService, body: Buffer, response: Response): Promise<void> {
    await service.authorizePlan();
    // A typo should not have to wait for its turn to be refused.
    const spec = body.length <= MAX_INLINE_BYTES ? drainSpecIn(body) : undefined;
    if (spec) requireTargets(await this.reconcilers.fleet(), spec);
    const task = { name: 'drain', title: 'this plan', remedy: `plan for fewer clusters, or ${ON_OWN_MACHINE}` };
    await sendJson(response, await this.run(service, task, () => Promise.resolve({ body }), response));
  }

  async sendRebalancePlan(service: UnmoorService, scope: RebalanceScope, response: Response): Promise<void> {
    await service.authorizePlan();
    const task = { name: 'rebalance', title: 'this plan', remedy: 'select fewer clusters, or use --kubeconfig' };
    const request = async (): Promise<object> => ({ scope, toBeDrained: await service.clustersToBeDrained() });
    await sendJson(response, await this.run(service, task, request, response));
  }

  doctor(service: UnmoorService, options: DoctorOptions, response: Response): Promise<Diagnosis[]> {
    const task = { name: 'doctor', title: 'checking this fleet', remedy: ON_OWN_MACHINE };
    return service.doctor(options, () => this.run(service, task, () => Promise.resolve({}), response));
  }

  private run<Output>(
    { user, checkpoint }: UnmoorService,
    task: Omit<Task, 'file' | 'input'>,
    request: () => Promise<object>,
    response: Response,
  ): Promise<Output> {
    const input: Task['input'] = async () => {
      const asked = await request();
      const fleet = await copyOf(await this.reconcilers.fleet(), this.config.runtime.now(), checkpoint);
      return { value: { ...asked, fleet }, transferList: fleet.batches.map(({ rows }) => rows.buffer) };
    };
    return this.workers.run({ ...task, file: 'fleet/plans.worker.js', input }, user, response);
  }
}

function sendJson(response: Response, json: Uint8Array): Promise<void> {
  const chunks = Array.from({ length: Math.ceil(json.length / CHUNK_BYTES) }, (_, index) =>
    json.subarray(index * CHUNK_BYTES, (index + 1) * CHUNK_BYTES),
  );
  return sendChunks(response.type('json'), chunks);
}
