import type { Model } from '../../../model/onnx/model.ts';
import type { Refusal, Runner } from '../../../runtime/runner/runner.ts';
import type { Watcher } from '../../export/export-engine.ts';
import type { EngineSearch } from './contract.ts';

/** All that the search knows of an engine. */
export interface Subject {
  /** The engine under test. */
  readonly runner: Pick<Runner, 'run'>;
  /** The model as its builder got it. */
  readonly built: Model;
  readonly settings: { readonly fp16: boolean };
  readonly budget: number;
  /** Whether `rebuild` takes `watched`. */
  readonly showsUnfused: boolean;
  /** Builds a model as the engine was built. Its runs also return those of the `watched` tensors that no fusion hides. */
  readonly rebuild: (
    model: Model,
    watcher: Watcher,
    watched?: readonly string[],
  ) => Promise<Runner | Refusal>;
}

export type SearchReport = Pick<EngineSearch, 'result' | 'builds' | 'explanation'>;
