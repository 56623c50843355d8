import { FakeFleet, type FakeFleetOptions } from '#fake-fleet/fake-fleet';

/** Runs the fake fleet of `--simulate`. That keeps all its state in the store, so it can be halted and run again. */
export class Simulation {
  private fakeFleet?: FakeFleet;

  constructor(private readonly options: FakeFleetOptions) {}

  run(): void {
    if (this.fakeFleet) return;
    this.fakeFleet = new FakeFleet(this.options);
    this.fakeFleet.start();
  }

  /** Once this resolves, the simulated fleet stands still. */
  async halt(): Promise<void> {
    const { fakeFleet } = this;
    this.fakeFleet = undefined;
    await fakeFleet?.stop();
  }
}
