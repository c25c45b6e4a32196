/** The one way in which a model reaches a worker, whatever its size and wherever its weights are. */
import { dirname, join, parse, relative, sep } from 'node:path';
import type { HeldFile } from '../../base/files/held-file.ts';
import { realPath } from '../../base/files/real-path.ts';
import { cacheDir } from '../../base/paths.ts';
import { byteSize } from '../../model/onnx/data-type.ts';
import { externalRange, isInside, weightsLocator } from '../../model/onnx/external-data.ts';
import type { FileRange, Model, Tensor } from '../../model/onnx/model.ts';
import { heldFileOf } from '../../model/onnx/opening.ts';
import { SMALL_PAYLOAD_BYTES } from '../../model/onnx/skim.ts';
import { isVarintField, readPayload } from '../../model/onnx/tensor-data.ts';
import { externalPayload, inlinePayload, modelToWire } from '../../model/onnx/to-wire.ts';
import { allTensors } from '../../model/onnx/walk.ts';
import { spillWeights } from './spilled-weights.ts';

export interface ModelSource {
  /** A binary `ModelProto`. Its large weights are references into files. */
  readonly model: Uint8Array;
  /** Where the reader is told that the model lies. No such file need exist. */
  readonly modelPath: string;
}

/** Dispose of it once the worker has no more use for the weights. */
export interface StagedModel extends Disposable {
  readonly source: ModelSource;
  /** Throws if a file has changed under the worker. Call it before you keep what the worker has made. */
  confirm(): Promise<void>;
}

/** Weights in a message are copied three times on their way to the reader, and protobuf stops at 2 GiB. */
const MOST_SENT_BYTES = 2 ** 24;

/** No file system takes so long a name, so the reader never touches a short or forbidden file. */
const NOWHERE = 'unreadable weights '.repeat(14).trim();

/**
 * Weights in files are referred to where they lie. Others travel in the message, or through a temporary file if
 * they are large. Those that `findWeightFaults` objects to are not passed on; supply them some other way.
 */
export async function stageModel(model: Model, signal?: AbortSignal): Promise<StagedModel> {
  const tensors = allTensors(model);
  const { ranges, unreadable, files } = await locateWeights(tensors);
  // On Windows no relative path leads to another drive.
  const keepOnDrive = (path: string) => {
    for (const [tensor, range] of ranges) if (!range.path.startsWith(parse(path).root)) ranges.delete(tensor);
  };
  const loose = () =>
    tensors.filter(
      (each) => !ranges.has(each) && !unreadable.has(each) && sizeOf(each) > SMALL_PAYLOAD_BYTES,
    );
  keepOnDrive([...ranges.values()][0]?.path ?? '');
  const spills = loose().reduce((sum, tensor) => sum + sizeOf(tensor), 0) > MOST_SENT_BYTES;
  if (spills) keepOnDrive(realPath(cacheDir()) ?? cacheDir());
  const spilled = await spillWeights(spills ? loose() : [], signal);
  try {
    for (const [tensor, range] of spilled.ranges) ranges.set(tensor, range);
    const paths = [...new Set(Array.from(ranges.values(), ({ path }) => path))];
    const folder = commonFolder(paths);
    // Thousands of tensors share a few files, and working out a relative path is slow.
    const locations = new Map(paths.map((path) => [path, relative(folder, path).replaceAll(sep, '/')]));
    const bytes = modelToWire(model, (tensor) => {
      const range = ranges.get(tensor);
      if (range) return externalPayload({ ...range, location: locations.get(range.path)! });
      if (unreadable.has(tensor)) return externalPayload({ location: NOWHERE, offset: 0, length: null });
      const payload = readPayload(tensor);
      return inlinePayload(payload.field, payload.bytes);
    });
    const source = { model: bytes, modelPath: join(folder, 'model.onnx') };
    const releases = [spilled.release, ...files.map((file) => file.lend())];
    const confirm = async () => void (await Promise.all(files.map((file) => file.confirm())));
    return { source, confirm, [Symbol.dispose]: () => releases.splice(0).forEach((release) => release()) };
  } catch (error) {
    spilled.release();
    throw error;
  }
}

function sizeOf({ dtype, dims, storage }: Tensor): number {
  return storage.kind === 'memory' ? storage.bytes.length : byteSize(dtype, dims);
}

/**
 * By their real paths, since ONNX Runtime refuses a link that leads out of the model's folder. A file that is no
 * longer at its path gives no range: only this process can still read it.
 */
async function locateWeights(tensors: readonly Tensor[]) {
  const locate = weightsLocator();
  const inPlace = new Map<HeldFile, boolean>();
  const ranges = new Map<Tensor, FileRange>();
  const unreadable = new Set<Tensor>();
  for (const tensor of tensors) {
    const { storage } = tensor;
    const range =
      storage.kind === 'external'
        ? externalRange(tensor, storage, locate(storage))
        : storage.kind === 'file' && !isVarintField(storage.field) && storage;
    if (!range) continue;
    if ('rule' in range) unreadable.add(tensor);
    else if (range.length > SMALL_PAYLOAD_BYTES) {
      const file = heldFileOf(range);
      if (file && !inPlace.has(file)) inPlace.set(file, await file.isAt(file.realPath));
      if (file && !inPlace.get(file)) continue;
      ranges.set(tensor, { path: file?.realPath ?? range.path, offset: range.offset, length: range.length });
    }
  }
  return { ranges, unreadable, files: [...inPlace.keys()].filter((file) => inPlace.get(file)) };
}

/** Both readers refuse a location that climbs with `..`. */
function commonFolder(paths: readonly string[]): string {
  let folder = dirname(paths[0] ?? process.execPath);
  while (!paths.every((path) => isInside(folder, path))) folder = dirname(folder);
  return folder;
}
