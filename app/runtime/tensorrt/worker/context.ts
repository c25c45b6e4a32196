import type { LibraryInfo } from '../library/library.ts';
import type { Toolchain } from '../library/toolchain.ts';
import type { Addon } from './addon.ts';

/** What a request's handler works with, inside the worker. */
export interface WorkerContext {
  /** A subject with C++ of its own widens this: `context.addon as Addon & BuildAddon`. */
  readonly addon: Addon;
  readonly library: LibraryInfo;
  readonly toolchain: Toolchain;
  /** Names what comes next, for the report of a crash. Null goes back to the request's own name. */
  stage(name: string | null): void;
  /** Reaches the caller's `onEvent` at once. */
  emit(event: unknown): void;
  /** Runs once the result has been sent, latest first. */
  defer(cleanUp: () => void): void;
}
