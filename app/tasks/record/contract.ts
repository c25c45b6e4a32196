/** The record that lies beside an engine. It is a stored format: see docs/architecture.md. Plain JSON, with no path of a machine. */
import type { DataType } from '../../model/onnx/data-type.ts';
import type { LengthNotes } from '../../model/onnx/length-notes.ts';
import type { Dim } from '../../model/onnx/model.ts';
import type { ImageChoices } from '../../runtime/data/images/image-settings.ts';
import type { Gpu, LayerOverhead } from '../../runtime/tensorrt/engine/engine.ts';
import type { BuildSettings } from '../../runtime/tensorrt/engine/settings.ts';
import type { Release } from '../../runtime/tensorrt/installations/installation.ts';
import type { ParserFlags } from '../../runtime/tensorrt/library/parser-flags.ts';
import type { FixLabel } from '../fix/definition/fix-info.ts';
import type { Proof } from '../fix/proof/proof.ts';
import type { Precision, QuantizeSettings } from '../quantize/result/contract.ts';

export const RECORD_VERSION = 1;

export function recordPathOf(enginePath: string): string {
  return `${enginePath}.record.json`;
}

/** Which fixes may be applied. */
export interface FixWish {
  /** The labels that the user accepts besides `exact`. */
  readonly consent: readonly FixLabel[];
  readonly allowUnproved: boolean;
  /** Ids of fixes. */
  readonly skip: readonly string[];
}

/** Without `maxError`, each precision is held to its own default budget. */
export interface PrecisionWish extends Omit<QuantizeSettings, 'target'> {
  readonly target: Precision | 'auto';
}

/** What `build --recipe` repeats, together with the record's `settings` and `parserFlags`. */
export interface Recipe {
  readonly fix: FixWish | null;
  readonly precision: PrecisionWish | null;
  /** `path` starts at the record's folder. It is null unless the data lay near the record. */
  readonly data: { readonly name: string; readonly path: string | null; readonly image: ImageChoices } | null;
  /** The titles of changes that were made in the window, and that no recipe can make. */
  readonly unrepeatable: readonly string[];
}

export interface RecordedFile {
  /** Without its folder. */
  readonly name: string;
  readonly bytes: number;
  /** Null for a model whose file had changed on disk since it was opened. */
  readonly sha256: string | null;
}

export interface RecordedTensor {
  /** The engine's name for it. */
  readonly name: string;
  readonly dtype: DataType;
  /** An open dimension is its name, or null. */
  readonly shape: readonly Dim[];
  /** Its values decide shapes. It stays in host memory, and a profile bounds its values. */
  readonly isShapeTensor: boolean;
}

export interface RecordedFix {
  readonly id: string;
  readonly title: string;
  readonly label: FixLabel;
  readonly proof: Proof['outcome'];
  /** The rewritten regions agree, and the outputs do not, since the model magnifies rounding. */
  readonly byRegions?: true;
  readonly interfaceChanges: readonly string[];
}

/** A conversion that trtscope made. */
export interface RecordedConversion {
  readonly target: Precision;
  readonly maxError: number;
  /** As the CPU computed it. Null where it could not. */
  readonly error: number | null;
  /** Each list names the nodes that compute in one precision. */
  readonly nodes: Readonly<Partial<Record<Precision, readonly string[]>>>;
  /** Why this precision was chosen, in full sentences. May be empty. */
  readonly explanation: string;
}

export interface RecordedRun {
  readonly gpu: string;
  /** `64 samples from calibration.npz`. Null for made-up inputs. */
  readonly data: string | null;
  /** The sizes that were timed. */
  readonly inputs: readonly { readonly name: string; readonly shape: readonly number[] }[];
  readonly medianMilliseconds: number;
  readonly p99Milliseconds: number;
  readonly agreement: 'matches' | 'wrong' | 'unknown';
  readonly maxError: number;
  /** Against ONNX Runtime. An error is null where none could be computed. */
  readonly outputs: readonly { readonly name: string; readonly error: number | null }[];
  /** The layers that only convert, slowest first, with the names of their nodes. */
  readonly overheads: readonly {
    readonly kind: LayerOverhead;
    readonly nodes: readonly string[];
    readonly milliseconds: number;
  }[];
}

export interface EngineRecord extends LengthNotes {
  readonly schemaVersion: typeof RECORD_VERSION;
  /** The release of trtscope that wrote it. */
  readonly trtscope: string;
  readonly engine: RecordedFile;
  /** The user's file before any fix, and its external weights. */
  readonly model: RecordedFile & { readonly weights: readonly RecordedFile[] };
  readonly tensorrt: Release;
  readonly targets: {
    /** These two are phrases for a reader. */
    readonly runsOn: string;
    readonly loadsIn: string;
    /** `linux-x64` */
    readonly platform: string;
    /** The GPU of the machine that built it. */
    readonly gpu: Omit<Gpu, 'memoryBytes'> | null;
  };
  readonly inputs: readonly RecordedTensor[];
  readonly outputs: readonly RecordedTensor[];
  /** The ranges are in its `profiles`. `device` and `timingCacheFile` belong to one machine, and are null. */
  readonly settings: BuildSettings;
  readonly parserFlags: ParserFlags;
  /** The user's libraries, by file name. A caller loads them before the engine, unless they are `embedded` in it. */
  readonly plugins: readonly { readonly name: string; readonly embedded: boolean }[];
  readonly fixes: readonly RecordedFix[];
  /** A phrase for a reader. */
  readonly precision: string;
  readonly conversion: RecordedConversion | null;
  /** Null when the engine was not run: its error and speed are then unknown. */
  readonly run: RecordedRun | null;
  readonly recipe: Recipe;
}

/** `ignored` says why a file that is there was not used, as a full sentence. Both are null when there is none. */
export interface FoundRecord {
  readonly record: EngineRecord | null;
  readonly ignored: string | null;
}
