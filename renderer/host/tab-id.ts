const KEY = 'trtscope.tab';
/** After a reload, the page before lets go of its lock within a few milliseconds. */
const HANDOVER_MS = 1000;

/** Names this tab to the server, through reloads. A duplicated tab starts with a copy of the id, and gets its own. */
export async function tabId(): Promise<string> {
  const kept = sessionStorage.getItem(KEY);
  if (kept && (await holdLock(kept))) return kept;
  const id = crypto.randomUUID();
  sessionStorage.setItem(KEY, id);
  void holdLock(id);
  return id;
}

/** For as long as the page lives. False when another page holds it. */
function holdLock(name: string): Promise<boolean> {
  return new Promise((resolve) => {
    const forEver = () => new Promise(() => resolve(true));
    navigator.locks
      .request(name, { signal: AbortSignal.timeout(HANDOVER_MS) }, forEver)
      .catch(() => resolve(false));
  });
}
