/** Finds external weights, and keeps a model from naming files that are none of its business. */
import { statSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { formatNumber } from '../../base/counts.ts';
import { realPath } from '../../base/files/real-path.ts';
import { bitsPerElement, byteSize } from './data-type.ts';
import type { FileFault } from './file-fault.ts';
import type { ExternalStorage, FileRange, Model, Tensor } from './model.ts';
import { Opening } from './opening.ts';
import { allTensors } from './walk.ts';

type Location =
  | { readonly status: 'found'; readonly path: string; readonly size: number }
  | { readonly status: 'missing' | 'backslash' }
  | { readonly status: 'outside'; readonly folder: string };

const allowedFolders = new Set<string>();

/** The user's leave to read weights from this folder, for as long as the process lives. */
export function allowWeightsFolder(folder: string): void {
  allowedFolders.add(realPath(folder) ?? resolve(folder));
}

export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

function locateWeights({ folder, location, opening: id }: ExternalStorage): Location {
  const opening = Opening.withId(id);
  const asNamed = resolve(folder, location);
  const held = opening?.find(asNamed);
  if (held) return { status: 'found', path: asNamed, size: held.size };
  const home = realPath(folder) ?? folder;
  const named = resolve(home, location);
  const path = realPath(named);
  const isPermitted =
    [home, ...allowedFolders].some((parent) => isInside(parent, path ?? named)) ||
    isHuggingFaceBlob(home, named, path ?? named);
  if (!isPermitted) return { status: 'outside', folder: dirname(path ?? named) };
  if (path === null) return { status: sep === '/' && location.includes('\\') ? 'backslash' : 'missing' };
  const stats = statSync(path);
  if (!stats.isFile()) return { status: 'missing' };
  const file = opening?.tryToHold(asNamed, path);
  return { status: 'found', path: file?.path ?? path, size: file?.size ?? stats.size };
}

/** Where an external tensor's bytes lie, or what is wrong with them. */
export function externalRange(
  tensor: Tensor,
  storage: ExternalStorage,
  found = locateWeights(storage),
): FileRange | FileFault {
  const file = `"${storage.location}"`;
  if (found.status === 'outside') {
    return {
      rule: 'weights-outside-folder',
      explanation: `The model names ${file} for its weights, which leads outside its own folder, to ${found.folder}. It was not read.`,
      advice:
        'Copy the weights beside the model. If you trust the model, allow that folder instead (--allow-folder).',
      folder: found.folder,
    };
  }
  if (found.status === 'backslash') {
    return {
      rule: 'weights-backslash-path',
      explanation: `The path of the weights file, ${file}, has a backslash. It was written on Windows; here only "/" separates folders.`,
      advice: 'Relink the weights, or save the model again with forward slashes in its weights path.',
    };
  }
  if (found.status !== 'found') {
    return {
      rule: 'weights-missing',
      explanation: `The model keeps its weights in ${file}, and that file is missing.`,
      advice:
        'Copy the weights file beside the model under that name, or relink it if it was moved or renamed.',
    };
  }
  const needed = byteSize(tensor.dtype, tensor.dims);
  const length = storage.length ?? needed;
  if (!Number.isSafeInteger(storage.offset) || !(length >= needed)) {
    return {
      rule: 'weights-wrong-size',
      explanation: `The tensor "${tensor.name}" needs ${needed} bytes, which its offset and length in ${file} do not give.`,
      advice: 'The model is damaged. Export it again.',
    };
  }
  if (storage.offset + length > found.size) {
    const [has, wanted] = [found.size, storage.offset + length].map(formatNumber);
    return {
      rule: 'weights-truncated',
      explanation: `The weights file ${file} is too short: it has ${has} bytes, and "${tensor.name}" ends at byte ${wanted}.`,
      advice:
        found.size > 100 && found.size < 200
          ? 'A file of this size is often a Git LFS pointer: run "git lfs pull". Otherwise copy or download it again.'
          : 'Its download or copy was cut off, or it belongs to another export. Get it again.',
    };
  }
  return { path: found.path, offset: storage.offset, length: needed || length, opening: storage.opening };
}

export interface WeightFault extends FileFault {
  /** The weights file as the model names it; null for weights inside the model's own file. */
  readonly location: string | null;
  /** The tensors that cannot be read. They must not reach TensorRT, which may crash on them. */
  readonly tensors: readonly Tensor[];
}

/** One fault per file and kind of trouble. */
export function findWeightFaults(model: Model): WeightFault[] {
  const locate = weightsLocator();
  const faults = new Map<string, WeightFault & { tensors: Tensor[] }>();
  for (const tensor of allTensors(model)) {
    const { storage } = tensor;
    const external = storage.kind === 'external';
    const fault = external ? externalRange(tensor, storage, locate(storage)) : embeddedFault(tensor);
    if (!fault || !('rule' in fault)) continue;
    const location = external ? storage.location : null;
    const key = `${fault.rule}\0${location}`;
    if (!faults.has(key)) faults.set(key, { ...fault, location, tensors: [] });
    faults.get(key)!.tensors.push(tensor);
  }
  return [...faults.values()];
}

/** Varint lists are passed over: counting them would mean reading them. */
function embeddedFault({ name, dtype, dims, storage }: Tensor): FileFault | null {
  if (storage.kind !== 'memory' && storage.kind !== 'file') return null;
  if (storage.field !== 'raw' && storage.field !== 'float' && storage.field !== 'double') return null;
  const stored = storage.kind === 'file' ? storage.length : storage.bytes.length;
  const needed = byteSize(dtype, dims);
  if (bitsPerElement(dtype) === 0 || (stored === needed && dims.every((dim) => dim >= 0))) return null;
  return {
    rule: 'weights-wrong-size',
    explanation: `The tensor "${name}" is ${dtype} [${dims.join(', ')}], which takes ${needed} bytes, but it holds ${stored}.`,
    advice:
      'The model itself is wrong: a tool changed the type or shape of a tensor and not its data. Export it again.',
  };
}

/** `locateWeights` for a pass over a model, whose thousands of tensors share a few files. */
export function weightsLocator(): (storage: ExternalStorage) => Location {
  const known = new Map<string, Location>();
  return (storage) => {
    const key = `${storage.opening}\0${storage.folder}\0${storage.location}`;
    if (!known.has(key)) known.set(key, locateWeights(storage));
    return known.get(key)!;
  };
}

/**
 * In Hugging Face's cache, `models--NAME/snapshots/REVISION/FILE` is a link into `models--NAME/blobs`. That may link
 * on to `blobs/XX/HASH`, which all repositories share. A model gets there only by its own repository's links.
 */
function isHuggingFaceBlob(home: string, named: string, path: string): boolean {
  const repository = /^(.*[\\/](?:model|dataset|space)s--[^\\/]+)[\\/]snapshots[\\/]/.exec(home)?.[1];
  if (!repository || !isInside(repository, named)) return false;
  return [repository, dirname(repository)].some((parent) => isInside(join(parent, 'blobs'), path));
}
