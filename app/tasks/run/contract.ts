import type { DataType } from '../../model/onnx/data-type.ts';
import type { JudgedOutput } from '../../runtime/agreement/judged-output.ts';
import type { EngineFacts, Gpu, EngineLayer } from '../../runtime/tensorrt/engine/engine.ts';
import type { HardwareLevel } from '../../runtime/tensorrt/engine/settings.ts';
import type { Release } from '../../runtime/tensorrt/installations/installation.ts';
import type { FoundRecord } from '../record/contract.ts';

interface RunTensor {
  readonly name: string;
  readonly dtype: DataType;
  readonly shape: readonly number[];
}

export interface CompletedRun {
  readonly status: 'ran';
  readonly gpu: string;
  readonly profile: number;
  readonly seed: number;
  /** The user's data. All of it was compared, and its first batch was timed. */
  readonly data: { readonly description: string; readonly samples: number } | null;
  readonly inputs: readonly (RunTensor & { readonly source: 'seeded' | 'file' })[];
  /** The GPU's time, without copies to and from the host. */
  readonly latency: {
    readonly medianMilliseconds: number;
    readonly p99Milliseconds: number;
    readonly runs: number;
  };
  readonly outputs: readonly JudgedOutput[];
  /** The budget: the largest `error` that counts as a match. */
  readonly tolerance: number;
  /** Why ONNX Runtime gave nothing to compare with. */
  readonly notCompared: string | null;
  readonly layers: readonly EngineLayer[];
}

export type RunReport = CompletedRun | { readonly status: 'not-run' | 'failed'; readonly reason: string };

export interface EngineFault {
  readonly rule: string;
  readonly explanation: string;
  readonly advice: string;
}

export interface EngineContent extends Omit<EngineFacts, 'layersJson' | 'hardwareLevel'> {
  readonly hardwareCompatibility: HardwareLevel;
  readonly layers: readonly EngineLayer[];
}

export interface EngineReport extends FoundRecord {
  readonly path: string;
  readonly bytes: number;
  /** From the file's header, where its layout is known. */
  readonly builtWith: Release | null;
  /** What tried to load it, and where. */
  readonly tensorrt: Release | null;
  readonly gpu: Gpu | null;
  /** Why it does not load here, and TensorRT's own words on that. */
  readonly faults: readonly EngineFault[];
  readonly messages: readonly string[];
  /** Null unless it loaded. */
  readonly content: EngineContent | null;
}
