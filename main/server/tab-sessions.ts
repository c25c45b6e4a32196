import type { Connection } from '../../app/session/connection.ts';
import { Session } from '../../app/session/session.ts';
import type { Launch } from '../cli/launch-options.ts';

/** Longer than a reload takes, so that a reload does not load TensorRT again. */
const LOOK_MS = 5000;
/** Long enough for a lunch with the laptop shut. After that, the journal still has the unsaved steps. */
const MOST_IDLE_MS = 60 * 60_000;
/** Work that nobody has waited for in this long has hung. */
const MOST_ALONE_MS = 24 * 60 * 60_000;

interface Tab {
  readonly session: Session;
  /** Runs while the tab has no connection. */
  watch?: NodeJS.Timeout;
}

/** One session for each browser tab, found again by the id that the tab chose. */
export class TabSessions {
  private readonly tabs = new Map<string, Tab>();

  constructor(private readonly launch: Launch) {}

  connect(id: string, send: (message: string) => void): Connection {
    const { model, prepare } = this.launch;
    const tab = this.tabs.get(id) ?? { session: new Session({ model }, prepare) };
    this.tabs.set(id, tab);
    const connection = tab.session.connect(send);
    clearInterval(tab.watch);
    connection.signal.addEventListener('abort', () => this.freeInTime(id, tab));
    return connection;
  }

  close(): void {
    for (const [id, tab] of this.tabs) this.free(id, tab);
  }

  private freeInTime(id: string, tab: Tab): void {
    let [alone, idle] = [0, 0];
    tab.watch = setInterval(() => {
      alone += LOOK_MS;
      idle = tab.session.isBusy ? 0 : idle + LOOK_MS;
      if (idle >= MOST_IDLE_MS || alone >= MOST_ALONE_MS) this.free(id, tab);
      else if (idle > 0) tab.session.rest();
    }, LOOK_MS);
  }

  private free(id: string, tab: Tab): void {
    void tab.session.close();
    clearInterval(tab.watch);
    this.tabs.delete(id);
  }
}
