import { StandIn, type StandInOptions } from '#controllers/stand-in';

/** The stand-in, which keeps all that it knows in the store and so can be stopped and started again. */
export class Simulation {
  private standIn?: StandIn;

  constructor(private readonly options: StandInOptions) {}

  run(): void {
    if (this.standIn) return;
    this.standIn = new StandIn(this.options);
    this.standIn.start();
  }

  /** Once this resolves, the simulated fleet stands still. */
  async halt(): Promise<void> {
    const { standIn } = this;
    this.standIn = undefined;
    await standIn?.stop();
  }
}
