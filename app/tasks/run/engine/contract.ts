/** What a comparison with an engine finds, besides what one of two models does. Plain JSON. */
import type { BuildSettings } from '../../../runtime/tensorrt/engine/settings.ts';
import type { ModelComparison } from '../values/contract.ts';

/** `engine`: nobody said, so they are what the engine itself tells, and defaults for the rest. */
export type SettingsOrigin = 'given' | 'remembered' | 'engine';

/**
 * `not-needed`: no output is wrong. `node` and `fusion`: the culprit is one. `stretch`: it is somewhere among several
 * nodes. `not-reproduced`: a rebuild is right. `not-rebuilt`: a rebuild failed.
 */
export type SearchResult = 'not-needed' | 'node' | 'fusion' | 'stretch' | 'not-reproduced' | 'not-rebuilt';

export interface EngineSearch {
  readonly gpu: string;
  readonly settings: BuildSettings;
  readonly settingsOrigin: SettingsOrigin;
  readonly result: SearchResult;
  readonly builds: number;
  /** Full sentences on what the search did, or on why it found nothing. Null when none was needed. */
  readonly explanation: string | null;
}

export interface EngineComparison extends ModelComparison {
  readonly engine: EngineSearch;
}
