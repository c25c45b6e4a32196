/**
 * A step's model is stored as ONNX, with its weights left where they are. Each large tensor is external data, and an
 * entry `trtscope.in` says in what: the model's own file, a file of the journal, or a folder of relinked weights.
 */
import { readFile, type FileHandle } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { AppError } from '../../base/errors.ts';
import { writeWhole } from '../../base/files/write-whole.ts';
import { byteSize } from '../../model/onnx/data-type.ts';
import type { ModelFile } from '../../model/onnx/model-file.ts';
import type { DataField, ExternalStorage, Model, Tensor, TensorStorage } from '../../model/onnx/model.ts';
import { decodeModel } from '../../model/onnx/read-model.ts';
import { SMALL_PAYLOAD_BYTES } from '../../model/onnx/skim.ts';
import { readRange, tensorPieces } from '../../model/onnx/tensor-data.ts';
import { mapTensors } from '../../model/onnx/walk.ts';
import { encodeModel } from '../../model/onnx/write-model.ts';

const PLACE = 'trtscope.in';
/** Converting a large model rewrites all its weights, which must not fill the disk that holds the settings. */
const MOST_ADDED_BYTES = 2 ** 31;

function reference(place: string, location: string, offset: number, length: number): ExternalStorage {
  return {
    kind: 'external',
    folder: '',
    location,
    offset,
    length,
    otherEntries: [{ key: PLACE, value: place }],
  };
}

/** Writes the models of one journal. Weights that several steps share are written once. */
export class StepWriter {
  private readonly written = new WeakMap<TensorStorage, ExternalStorage>();
  private addedBytes = 0;
  private count = 0;

  constructor(
    private readonly folder: string,
    private readonly file: ModelFile,
  ) {}

  /** Returns the name of the model's file. */
  async write(model: Model): Promise<string> {
    const name = `${++this.count}.onnx`;
    const added = new Map<TensorStorage, { tensor: Tensor; place: ExternalStorage }>();
    let end = 0;
    const stored = mapTensors(model, (tensor) => {
      const { storage } = tensor;
      const length = byteSize(tensor.dtype, tensor.dims);
      let place = this.placeOf(storage) ?? added.get(storage)?.place;
      if (!place && storage.kind !== 'strings' && length > SMALL_PAYLOAD_BYTES) {
        place = reference('journal', `${name}.data`, (end += length) - length, length);
        added.set(storage, { tensor, place });
      }
      return place ? { ...tensor, storage: place } : tensor;
    });
    if (this.addedBytes + end > MOST_ADDED_BYTES)
      throw new AppError('journal-full', 'They add more than 2 GiB of weights.');
    const writeWeights = async (target: FileHandle) => {
      for (const { tensor } of added.values())
        for (const piece of tensorPieces(tensor)) await target.writeFile(piece);
    };
    if (end > 0) await writeWhole(join(this.folder, `${name}.data`), writeWeights);
    await writeWhole(join(this.folder, name), encodeModel(stored));
    for (const [storage, { place }] of added) this.written.set(storage, place);
    this.addedBytes += end;
    return name;
  }

  private placeOf(storage: TensorStorage): ExternalStorage | undefined {
    if (storage.kind === 'file' && storage.path === this.file.path)
      return reference('model', storage.field, storage.offset, storage.length);
    if (storage.kind !== 'external') return this.written.get(storage);
    const value = storage.folder === dirname(this.file.path) ? 'beside' : storage.folder;
    return { ...storage, otherEntries: [{ key: PLACE, value }, ...(storage.otherEntries ?? [])] };
  }
}

/** The journal's own weights are read into memory, so that the models outlast it. */
export async function readSteps(folder: string, names: readonly string[], file: ModelFile): Promise<Model[]> {
  const read = new Map<string, TensorStorage>();
  const opening = file.opening.id;
  const storageOf = (stored: ExternalStorage): TensorStorage => {
    const [place, ...otherEntries] = stored.otherEntries!;
    const { location, offset } = stored;
    const length = stored.length!;
    if (place!.value === 'model')
      return { kind: 'file', path: file.path, opening, field: location as DataField, offset, length };
    if (place!.value !== 'journal') {
      const home = place!.value === 'beside' ? dirname(file.path) : place!.value;
      return { ...stored, folder: home, opening, otherEntries };
    }
    const key = `${location}:${offset}`;
    const path = join(folder, basename(location));
    if (!read.has(key))
      read.set(key, { kind: 'memory', field: 'raw', bytes: readRange({ path, offset, length }) });
    return read.get(key)!;
  };
  const models: Model[] = [];
  for (const name of names) {
    const stored = decodeModel(await readFile(join(folder, basename(name))));
    models.push(
      mapTensors(stored, (tensor) =>
        tensor.storage.kind === 'external' ? { ...tensor, storage: storageOf(tensor.storage) } : tensor,
      ),
    );
  }
  return models;
}
