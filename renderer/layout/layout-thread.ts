import type { Layout, LayoutInput } from './contract.ts';

/** Runs layouts off the main thread, one at a time. Make it early: the worker starts while the model is read. */
export class LayoutThread {
  private worker = startWorker();
  private abandon: (() => void) | null = null;

  /** Resolves to null if a later call took its place. */
  layOut(input: LayoutInput): Promise<Layout | null> {
    if (this.abandon) {
      this.abandon();
      this.worker.terminate();
      this.worker = startWorker();
    }
    return new Promise((resolve, reject) => {
      this.abandon = () => resolve(null);
      this.worker.onmessage = ({ data }: MessageEvent<Layout>) => {
        this.abandon = null;
        resolve(data);
      };
      // `abandon` stays set, so the next call gets a fresh worker.
      this.worker.onerror = (event) => reject(new Error(event.message || 'The layout worker did not start.'));
      this.worker.postMessage(input);
    });
  }
}

function startWorker(): Worker {
  return new Worker(new URL('layout.worker.js', import.meta.url), { type: 'module' });
}
