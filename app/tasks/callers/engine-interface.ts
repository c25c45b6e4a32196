/** What every kind of caller needs to know of an engine, from its record. */
import { AppError } from '../../base/errors.ts';
import { bitsPerElement } from '../../model/onnx/data-type.ts';
import { mapBounds, type InputRange } from '../../runtime/profiles/profile.ts';
import { releaseName } from '../../runtime/tensorrt/installations/installation.ts';
import type { EngineRecord, RecordedTensor } from '../record/contract.ts';

export interface Port extends RecordedTensor {
  /** Its name as a file and in a README: letters, digits and `_.-`, and distinct even where letter case is not. */
  readonly stem: string;
}

export interface EngineInterface extends Pick<EngineRecord, 'paddedOutputs' | 'lengthInputs'> {
  readonly isRtx: boolean;
  /** The numbers of the release that built it. */
  readonly version: readonly number[];
  /** The release and the GPUs, as a phrase. */
  readonly needs: string;
  readonly inputs: readonly Port[];
  readonly outputs: readonly Port[];
  /** Never empty. Each has a range for every input, in their order: a fixed shape is its own range. */
  readonly profiles: readonly (readonly InputRange[])[];
  /** The libraries to load first, by file name. */
  readonly plugins: readonly string[];
  /** Loading the engine runs code that is inside it. */
  readonly holdsCode: boolean;
}

export function interfaceOf(record: EngineRecord): EngineInterface {
  const { tensorrt, settings, plugins, paddedOutputs, lengthInputs } = record;
  const packed = [...record.inputs, ...record.outputs].find(({ dtype }) => bitsPerElement(dtype) < 8);
  if (packed) {
    throw new AppError(
      'no-caller',
      `${packed.name} holds ${packed.dtype}, which no caller can pass. Give the model's inputs and outputs a wider type.`,
    );
  }
  const taken = new Set<string>();
  const withStem = (tensor: RecordedTensor): Port => {
    let stem = plainName(tensor.name);
    while (taken.has(stem.toLowerCase())) stem += '_';
    taken.add(stem.toLowerCase());
    return { ...tensor, stem };
  };
  const profiles = (settings.profiles.length ? settings.profiles : [[]]).map((profile) =>
    record.inputs.map(({ name, shape }) => {
      const range = profile.find((each) => each.name === name);
      return { name, ...mapBounds((bound) => (range?.[bound] ?? shape).map(Number)) };
    }),
  );
  return {
    isRtx: tensorrt.product === 'tensorrt-rtx',
    version: tensorrt.version.split('.').map(Number),
    needs: `${releaseName(tensorrt)} on ${record.targets.runsOn}`,
    inputs: record.inputs.map(withStem),
    outputs: record.outputs.map(withStem),
    profiles,
    paddedOutputs,
    lengthInputs,
    plugins: plugins.filter(({ embedded }) => !embedded).map(({ name }) => name),
    holdsCode:
      (settings.versionCompatible && !settings.excludeLeanRuntime) ||
      plugins.some(({ embedded }) => embedded),
  };
}

/** File systems take names of 255 bytes. This leaves room for an ending. */
const MAX_NAME_LENGTH = 200;

export function plainName(name: string): string {
  const plain = name.replace(/[^\w.-]+/g, '_').replace(/^[.-]/, '_');
  return plain.slice(0, MAX_NAME_LENGTH) || '_';
}

export function stemOf({ inputs, outputs }: EngineInterface, name: string): string {
  return [...inputs, ...outputs].find((port) => port.name === name)?.stem ?? plainName(name);
}

/** `TensorRT-RTX 1.7.1` */
export function releaseOf({ isRtx, version }: EngineInterface): string {
  return `${isRtx ? 'TensorRT-RTX' : 'TensorRT'} ${version.slice(0, 3).join('.')}`;
}
