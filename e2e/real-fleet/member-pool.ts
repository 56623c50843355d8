/** Lends members to tests that run at once, so that each has its own. Those who ask are served in order. */
export class MemberPool {
  private readonly free: string[];
  private readonly waiting: { count: number; give: (members: string[]) => void }[] = [];

  constructor(members: string[]) {
    this.free = [...members];
  }

  take(count: number): Promise<string[]> {
    return new Promise((give) => {
      this.waiting.push({ count, give });
      this.giveBack([]);
    });
  }

  giveBack(members: string[]) {
    this.free.push(...members);
    while (this.waiting[0] && this.waiting[0].count <= this.free.length) {
      const { count, give } = this.waiting.shift()!;
      give(this.free.splice(0, count));
    }
  }
}
