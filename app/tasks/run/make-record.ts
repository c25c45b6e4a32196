/** Gathers what is known of a new engine into its record. */
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, relative, resolve, sep } from 'node:path';
import { version } from '../../../package.json';
import { lengthNotesOf } from '../../model/onnx/length-notes.ts';
import { indexModel, nodeLabel } from '../../model/onnx/model-index.ts';
import type { Model } from '../../model/onnx/model.ts';
import type { DataChoice } from '../../runtime/data/data-choice.ts';
import type { Toolchain } from '../../runtime/tensorrt/library/toolchain.ts';
import type { BuiltEngine } from '../export/contract.ts';
import type { FixStep } from '../fix/contract.ts';
import {
  RECORD_VERSION,
  type EngineRecord,
  type Recipe,
  type RecordedConversion,
  type RecordedRun,
  type RecordedTensor,
} from '../record/contract.ts';
import { hashFile } from '../record/hashes.ts';
import type { CompletedRun, RunReport } from './contract.ts';
import { agreementOf, overheadLayers } from './run-text.ts';

/** How the exported model came from the user's file. */
export interface Origin extends Omit<Recipe, 'data'> {
  /** The steps that were kept. */
  readonly fixes: readonly FixStep[];
  readonly conversion: RecordedConversion | null;
  readonly data: DataChoice | null;
}

export function unknownOrigin(isChanged: boolean): Origin {
  const unrepeatable = isChanged ? ['Edit the model'] : [];
  return { fix: null, precision: null, unrepeatable, fixes: [], conversion: null, data: null };
}

export interface RecordSource {
  readonly enginePath: string;
  readonly toolchain: Toolchain;
  readonly source: Promise<EngineRecord['model']>;
  /** What was exported. */
  readonly model: Model;
  readonly origin: Origin;
}

/** `engine.path` is where its bytes lie now. */
export async function makeRecord(
  { enginePath, toolchain, source, model, origin }: RecordSource,
  engine: BuiltEngine,
  run: RunReport,
  signal?: AbortSignal,
): Promise<EngineRecord> {
  const { gpu, runsOn, loadsIn } = engine;
  const { fix, precision, unrepeatable, data } = origin;
  const embedded = engine.embeddedPlugins.map((path) => basename(path));
  const libraries = new Set([...toolchain.customOps.libraries.map((path) => basename(path)), ...embedded]);
  return {
    schemaVersion: RECORD_VERSION,
    trtscope: version,
    engine: { name: basename(enginePath), bytes: engine.bytes, sha256: await hashFile(engine.path, signal) },
    model: await source,
    tensorrt: engine.tensorrt,
    targets: {
      runsOn,
      loadsIn,
      platform: `${process.platform}-${process.arch}`,
      gpu: gpu && { name: gpu.name, computeCapability: gpu.computeCapability },
    },
    inputs: engine.inputs,
    outputs: engine.outputs.map((output) => withDeclaredNames(output, model)),
    ...lengthNotesOf(model),
    settings: { ...engine.settings, device: null, timingCacheFile: null },
    parserFlags: toolchain.parserFlags,
    plugins: Array.from(libraries, (name) => ({ name, embedded: embedded.includes(name) })),
    fixes: origin.fixes.map(({ id, title, label, proof, interfaceChanges }) => {
      return { id, title, label, proof: proof.outcome, byRegions: proof.byRegions, interfaceChanges };
    }),
    precision: engine.precision,
    run: run.status === 'ran' ? recordedRun(run, model) : null,
    recipe: { fix, precision, data: data && recordedData(data, dirname(resolve(enginePath))), unrepeatable },
    conversion: origin.conversion,
  };
}

/** TensorRT keeps the names of the inputs' dimensions, and not those of the outputs. */
function withDeclaredNames(output: RecordedTensor, { graph }: Model): RecordedTensor {
  const { type } = graph.outputs.find(({ name }) => name === output.name) ?? {};
  const declared = type?.kind === 'tensor' && type.shape?.length === output.shape.length ? type.shape : [];
  const nameAt = (axis: number) => (typeof declared[axis] === 'string' ? declared[axis] : null);
  return { ...output, shape: output.shape.map((dim, axis) => dim ?? nameAt(axis)) };
}

function recordedRun(run: CompletedRun, model: Model): RecordedRun {
  const { nodes } = indexModel(model);
  const agreement = agreementOf(run);
  return {
    gpu: run.gpu,
    data: run.data?.description ?? null,
    inputs: run.inputs.map(({ name, shape }) => ({ name, shape })),
    medianMilliseconds: run.latency.medianMilliseconds,
    p99Milliseconds: run.latency.p99Milliseconds,
    agreement: agreement === 'unchecked' ? 'unknown' : agreement,
    maxError: run.tolerance,
    outputs: run.outputs.map(({ name, comparison }) => ({ name, error: comparison?.error ?? null })),
    overheads: overheadLayers(run.layers).map((layer) => ({
      ...layer,
      nodes: layer.nodes.map((id) => nodeLabel(nodes[id]!)),
    })),
  };
}

function recordedData(choice: DataChoice, folder: string): Recipe['data'] {
  if ('files' in choice)
    return { name: choice.files.map(({ path }) => basename(path)).join(', '), path: null, image: {} };
  return { name: basename(choice.path), path: nearbyPath(folder, choice.path), image: choice.image ?? {} };
}

/** A way that leads through the root or above the user's home folder would tell how the machine is laid out. */
function nearbyPath(folder: string, path: string): string | null {
  const way = relative(folder, path);
  const steps = way.split(sep);
  const turn = resolve(folder, ...steps.filter((step) => step === '..'));
  const isFar = isAbsolute(way) || dirname(turn) === turn || homedir().startsWith(turn + sep);
  return isFar ? null : steps.join('/') || '.';
}
