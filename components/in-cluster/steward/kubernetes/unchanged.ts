/** Measures for how long a value has stayed the same. */
export class Unchanged {
  private value?: string;
  private since = 0;

  seconds(value: string): number {
    if (value !== this.value) [this.value, this.since] = [value, Date.now()];
    return (Date.now() - this.since) / 1000;
  }
}
