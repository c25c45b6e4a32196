import type { Layout, LayoutInput } from './contract.ts';

const startWorker = () => new Worker('layout.worker.js', { type: 'module' });

/** Runs layouts off the main thread, one at a time. The worker is kept, so groups fold while the server is gone. */
export class LayoutThread {
  private worker: Worker | null = startWorker();
  private latest: LayoutInput | null = null;
  private idle: Promise<unknown> | null = null;

  constructor() {
    this.worker!.onerror = () => (this.worker = null);
  }

  /** Resolves to null if a later call took its place before its turn came. */
  layOut(input: LayoutInput): Promise<Layout | null> {
    this.latest = input;
    // The first starts at once, so that the worker is busy while React renders the window.
    const layout =
      this.idle?.then(() => (this.latest === input ? this.inWorker(input) : null)) ?? this.inWorker(input);
    this.idle = Promise.allSettled([layout]);
    return layout;
  }

  private inWorker(input: LayoutInput): Promise<Layout> {
    const worker = (this.worker ??= startWorker());
    return new Promise((resolve, reject) => {
      worker.onmessage = ({ data }: MessageEvent<Layout>) => resolve(data);
      worker.onerror = (event) => {
        worker.terminate();
        this.worker = null;
        reject(new Error(event.message || 'The layout worker did not start.'));
      };
      worker.postMessage(input);
    });
  }
}
