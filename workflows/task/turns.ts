/** Runs jobs one at a time, in the order given. A failed job does not hold up the next. */
export class Turns {
  private last: Promise<unknown> = Promise.resolve();

  take<T>(job: () => Promise<T>): Promise<T> {
    const result = this.last.then(job);
    this.last = result.catch(() => undefined);
    return result;
  }

  /** Resolves once the jobs given so far are done. */
  async idle(): Promise<void> {
    await this.last;
  }
}
