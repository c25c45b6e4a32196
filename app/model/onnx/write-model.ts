import type { FileHandle } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { writeTogether, type Content } from '../../base/files/write-whole.ts';
import { refuseStrangers } from './companion-files.ts';
import { byteSize } from './data-type.ts';
import type { ComputedStorage, DataField, FileRange, Model, Tensor } from './model.ts';
import { refuseToReplace, weightFiles } from './protect-model.ts';
import { SMALL_PAYLOAD_BYTES } from './skim.ts';
import { isVarintField, payloadRange, readPayload, readRange, readTensorBytes } from './tensor-data.ts';
import { externalPayload, inlinePayload, modelToWire, type Payload } from './to-wire.ts';
import { allTensors } from './walk.ts';
import * as format from './wire-format.ts';

/** Protobuf's readers stop at 2 GiB. The margin is for the graph itself. */
const MOST_EMBEDDED_BYTES = 2 ** 31 - 2 ** 28;
/** A page, so that runtimes can map each tensor. */
const WEIGHTS_ALIGNMENT = 4096;
const COPY_BYTES = 8 * 2 ** 20;

type Unread = FileRange | (ComputedStorage & { readonly length: number });
type Chunk = Uint8Array | Unread;

function embedded(tensor: Tensor): Payload {
  const { field, bytes } = readPayload(tensor);
  return inlinePayload(field, bytes);
}

/** The model in memory with its weights, for small models. External tensors stay external, as they are named. */
export function encodeModel(model: Model): Uint8Array {
  return modelToWire(model, (tensor) =>
    tensor.storage.kind === 'external' ? externalPayload(tensor.storage) : embedded(tensor),
  );
}

export interface WriteOptions {
  /** Files that must not be replaced, besides those that the weights are read from: the user's model. */
  readonly protect?: readonly string[];
  /** Puts all large weights in `PATH.data`. By default only external ones go there, or all if they pass 2 GiB. */
  readonly externalWeights?: boolean;
  /** A text to save with the model, as `PATH.md`. */
  readonly notes?: string;
  /** Whether an existing `PATH.data` or `PATH.md` may go. The weights of the model that is replaced always may. */
  readonly mayReplace?: (path: string) => boolean;
  readonly signal?: AbortSignal;
}

export interface WrittenModel {
  readonly path: string;
  readonly weightsPath: string | null;
  /** Of both files. */
  readonly bytes: number;
}

/** Saves a model that stands on its own, whole or not at all. Weights are streamed from where they lie. */
export async function writeModel(
  model: Model,
  givenPath: string,
  options: WriteOptions = {},
): Promise<WrittenModel> {
  const path = resolve(givenPath);
  const tensors = allTensors(model);
  const embeddedBytes = tensors.reduce((sum, tensor) => sum + embeddedLength(tensor), 0);
  const allExternal = options.externalWeights || embeddedBytes > MOST_EMBEDDED_BYTES;

  const location = `${basename(path)}.data`;
  const weights: Chunk[] = [];
  let weightBytes = 0;
  const spliced: { field: DataField; chunk: Chunk }[] = [];
  const structure = modelToWire(model, (tensor) => {
    const { storage } = tensor;
    const field = 'field' in storage ? storage.field : 'raw';
    if (storage.kind !== 'external' && embeddedLength(tensor) <= SMALL_PAYLOAD_BYTES) return embedded(tensor);
    const stored = (): Chunk =>
      storage.kind === 'computed'
        ? { ...storage, length: embeddedLength(tensor) }
        : (payloadRange(tensor) ?? readPayload(tensor).bytes);
    if (storage.kind !== 'external' && !allExternal)
      return { payload: spliced.push({ field, chunk: stored() }) - 1 };
    const chunk = isVarintField(field) ? readTensorBytes(tensor) : stored();
    const padding = chunk.length >= WEIGHTS_ALIGNMENT ? WEIGHTS_ALIGNMENT : 16;
    const offset = Math.ceil(weightBytes / padding) * padding;
    weights.push(new Uint8Array(offset - weightBytes), chunk);
    weightBytes = offset + chunk.length;
    // A checksum is of the old file, and would be false of the new one.
    const otherEntries =
      storage.kind === 'external' ? storage.otherEntries?.filter(({ key }) => key !== 'checksum') : [];
    return externalPayload({ location, offset, length: chunk.length, otherEntries });
  });

  const chunks = splicePayloads(structure, spliced);
  const weightsPath = weights.length ? join(dirname(path), location) : null;
  const { protect = [], notes, mayReplace, signal } = options;
  const companions = new Map<string, Content>();
  if (weightsPath) companions.set(weightsPath, (file) => writeChunks(file, weights, signal));
  if (notes !== undefined) companions.set(`${path}.md`, notes);
  const originals = [...protect, ...weightFiles(model)];
  for (const target of [path, ...companions.keys()]) await refuseToReplace(target, originals);
  const confirm = () =>
    refuseStrangers(
      path,
      [...companions.keys()].filter((each) => !mayReplace?.(each)),
    );
  await writeTogether([[path, (file) => writeChunks(file, chunks, signal)], ...companions], confirm);
  return { path, weightsPath, bytes: format.totalLength(chunks) + weightBytes };
}

function embeddedLength({ dtype, dims, storage }: Tensor): number {
  if (storage.kind === 'computed') return byteSize(dtype, dims);
  return storage.kind === 'memory' ? storage.bytes.length : storage.kind === 'file' ? storage.length : 0;
}

function splicePayloads(
  structure: Uint8Array,
  payloads: readonly { field: DataField; chunk: Chunk }[],
): Chunk[] {
  const source = format.memorySource(structure);
  const splice = (start: number, end: number) => {
    for (const cursor = new format.FieldCursor(source, start, end); cursor.next();) {
      if (cursor.number !== format.PAYLOAD_FIELD) continue;
      const { field, chunk } = payloads[cursor.value()]!;
      const header = format.bytesFieldHeader(format.DATA_FIELD_NUMBERS[field], chunk.length);
      return [format.kept(start, cursor.start), header, chunk, format.kept(cursor.end, end)];
    }
    return null;
  };
  return format
    .rewriteTensors<Unread>(source, splice, { limited: false })
    .map((piece) => ('start' in piece ? structure.subarray(piece.start, piece.start + piece.length) : piece));
}

function* computed(chunks: readonly Chunk[]): Iterable<Uint8Array | FileRange> {
  for (const chunk of chunks) yield* 'pieces' in chunk ? chunk.pieces() : [chunk];
}

async function writeChunks(
  target: FileHandle,
  chunks: readonly Chunk[],
  signal?: AbortSignal,
): Promise<void> {
  const buffer = Buffer.allocUnsafeSlow(Math.min(COPY_BYTES, format.totalLength(chunks)));
  let filled = 0;
  const flush = async () => {
    signal?.throwIfAborted();
    await target.writeFile(buffer.subarray(0, filled));
    filled = 0;
  };
  for (const chunk of computed(chunks)) {
    for (let done = 0; done < chunk.length;) {
      if (filled === buffer.length) await flush();
      const length = Math.min(chunk.length - done, buffer.length - filled);
      const place = buffer.subarray(filled, filled + length);
      if ('path' in chunk) readRange({ ...chunk, offset: chunk.offset + done, length }, place);
      else place.set(chunk.subarray(done, done + length));
      done += length;
      filled += length;
    }
  }
  await flush();
}
