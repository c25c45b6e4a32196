import { create } from 'zustand';
import type { SessionInfo } from '../../app/session/api/session.ts';

interface SessionStore {
  /** Null until the host has answered `session.start`; a new object after each reconnection. */
  readonly info: SessionInfo | null;
}

export const useSession = create<SessionStore>(() => ({ info: null }));

/** Calls `listener` whenever the page has connected. */
export function onSession(listener: () => void): void {
  useSession.subscribe(listener);
}
