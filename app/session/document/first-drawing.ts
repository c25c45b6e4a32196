/** A page that has crashed or lost its connection never says that it has drawn. */
const LONGEST_WAIT_MS = 10_000;

/** Holds back work that nobody asked for, which would take the processor from a page that is drawing its graph. */
export class FirstDrawing {
  private waiting: (() => void)[] | null = null;

  constructor(private readonly signal: AbortSignal) {}

  begin(): void {
    this.waiting = [];
    setTimeout(() => this.finish(), LONGEST_WAIT_MS).unref();
    this.signal.addEventListener('abort', () => this.finish());
  }

  finish(): void {
    const { waiting } = this;
    this.waiting = null;
    for (const resume of waiting ?? []) resume();
  }

  /** Also when the revision has gone. */
  ended(): Promise<void> {
    return new Promise((resolve) => (this.waiting ? this.waiting.push(resolve) : resolve()));
  }

  /** At once if nothing is being drawn, and never if the revision goes first. */
  after(work: () => unknown): void {
    if (this.waiting) void this.ended().then(() => this.signal.aborted || work());
    else work();
  }
}
