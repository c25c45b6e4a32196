import { FIELDS, type Columns, type Query } from './query.ts';
import type { SearchReply, SearchRequest } from './search.worker.ts';

/** A sound expression takes some tens of milliseconds on 100,000 nodes. */
const GIVE_UP_MS = 3000;

interface Job {
  readonly columns: Columns;
  readonly query: Query;
  readonly reply: (reply: SearchReply) => void;
}

/** Runs one search at a time. Of those asked meanwhile, only the last is run. */
export class Searcher {
  private worker: Worker | null = null;
  private sent: Partial<Columns> = {};
  private running: Job | null = null;
  private waiting: Job | null = null;
  private timer: number | undefined;

  search(columns: Columns, query: Query, reply: Job['reply']): void {
    this.waiting = { columns, query, reply };
    if (!this.running) this.runNext();
  }

  /** A later search starts it again. */
  stop(): void {
    clearTimeout(this.timer);
    this.worker?.terminate();
    this.worker = this.running = this.waiting = null;
    this.sent = {};
  }

  private runNext(): void {
    const job = (this.running = this.waiting);
    this.waiting = null;
    if (!job) return;
    const changed = FIELDS.filter((field) => job.columns[field] !== this.sent[field]);
    const columns = Object.fromEntries(changed.map((field) => [field, job.columns[field]]));
    this.sent = job.columns;
    (this.worker ??= this.startWorker()).postMessage({ columns, query: job.query } satisfies SearchRequest);
    if (job.query.isRegex)
      this.timer = setTimeout(() => this.fail('This expression takes too long to run.'), GIVE_UP_MS);
  }

  private startWorker(): Worker {
    const worker = new Worker('search.worker.js', { type: 'module' });
    worker.addEventListener('message', (event: MessageEvent<SearchReply>) => {
      clearTimeout(this.timer);
      this.running?.reply(event.data);
      this.runNext();
    });
    worker.addEventListener('error', () => this.fail('The search could not be run.'));
    return worker;
  }

  private fail(error: string): void {
    const { running, waiting } = this;
    this.stop();
    running?.reply({ error });
    this.waiting = waiting;
    this.runNext();
  }
}
