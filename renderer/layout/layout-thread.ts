import type { Layout, LayoutInput } from './contract.ts';
import { layOut } from './lay-out.ts';
import { rehearse } from './rehearsal.ts';

/** The bundled `layout.worker.ts`. It is not fetched, so that groups fold while the server is busy or gone. */
declare const LAYOUT_WORKER_SOURCE: string;
const workerUrl = URL.createObjectURL(new Blob([LAYOUT_WORKER_SOURCE], { type: 'text/javascript' }));

/** Boxes and edges together that take about a tenth of a second. */
const MOST_IN_PLACE = 10_000;
/** By then the panels are loaded, and nobody has folded a group yet. */
const WORKER_DELAY_MS = 1500;

/**
 * Runs layouts off the main thread, one at a time. The exception is a page's first, if it is small: there is no graph
 * yet that must stay smooth, and starting a worker would only hold it up. Make it early, so that it can rehearse.
 */
export class LayoutThread {
  private worker: Worker | null = null;
  private abandon: (() => void) | null = null;
  private stopRehearsing: (() => void) | null = rehearse();

  /** Resolves to null if a later call took its place. */
  async layOut(input: LayoutInput): Promise<Layout | null> {
    const isFirst = this.stopRehearsing !== null;
    this.stopRehearsing?.();
    this.stopRehearsing = null;
    if (!isFirst || input.width.length + input.source.length > MOST_IN_PLACE) return this.inWorker(input);
    setTimeout(() => this.startedWorker(), WORKER_DELAY_MS);
    return layOut(input);
  }

  private inWorker(input: LayoutInput): Promise<Layout | null> {
    if (this.abandon) {
      this.abandon();
      this.worker?.terminate();
      this.worker = null;
    }
    const worker = this.startedWorker();
    return new Promise((resolve, reject) => {
      this.abandon = () => resolve(null);
      worker.onmessage = ({ data }: MessageEvent<Layout>) => {
        this.abandon = null;
        resolve(data);
      };
      // `abandon` stays set, so the next call gets a fresh worker.
      worker.onerror = (event) => reject(new Error(event.message || 'The layout worker did not start.'));
      worker.postMessage(input);
    });
  }

  private startedWorker(): Worker {
    return (this.worker ??= new Worker(workerUrl));
  }
}
