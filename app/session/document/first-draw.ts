/** A page asks for the graph as soon as it hears of a model. A client that has not by now draws nothing. */
const UNASKED_MS = 250;
/** A tab in the background never draws, and must still get its verdict. */
const LONGEST_DRAW_MS = 4000;

/** Lets the graph go first: on a small machine, a check that starts at once takes the processor from it. */
export class FirstDraw {
  readonly done: Promise<void>;
  private resolve!: () => void;
  private timer: NodeJS.Timeout;

  constructor(signal: AbortSignal) {
    this.done = new Promise((resolve) => (this.resolve = resolve));
    this.timer = setTimeout(() => this.finish(), UNASKED_MS);
    signal.addEventListener('abort', () => this.finish());
  }

  /** The page has been sent the graph. */
  begin(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.finish(), LONGEST_DRAW_MS).unref();
  }

  finish(): void {
    clearTimeout(this.timer);
    this.resolve();
  }
}
