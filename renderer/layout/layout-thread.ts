import type { Layout, LayoutInput } from './contract.ts';

/** The bundled `layout.worker.ts`. It is not fetched, since the server answers nothing while it reads the model. */
declare const LAYOUT_WORKER_SOURCE: string;
const workerUrl = URL.createObjectURL(new Blob([LAYOUT_WORKER_SOURCE], { type: 'text/javascript' }));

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
  return new Worker(workerUrl);
}
