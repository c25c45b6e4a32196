/** Which array is for which input. */
import { AppError } from '../../base/errors.ts';
import type { ModelInput } from './model-inputs.ts';
import { NPY_MAGIC, type NpyArray, openNpy } from './npy.ts';
import { listNpz } from './npz.ts';
import { openFile, readBytes, type StoredBytes, unusable } from './stored-bytes.ts';

export interface InputArrays {
  /** One for each input of the model, in its order. */
  readonly arrays: readonly NpyArray[];
  readonly notes: readonly string[];
}

/** TensorFlow's exporters add `:0` to a name, and a Python keyword argument cannot have it. */
const withoutSuffix = (name: string) => name.replace(/:0$/, '');

function listed(names: readonly string[]): string {
  return names.slice(0, 12).join(', ') + (names.length > 12 ? ` and ${names.length - 12} more` : '');
}

/** A `.npz` or `.npy` file, told apart by content. */
export async function openArrayFile(path: string, inputs: readonly ModelInput[]): Promise<InputArrays> {
  const file = await openFile(path);
  const start = (await readBytes(file, 0, Math.min(file.size, NPY_MAGIC.length))).toString('latin1');
  if (start.startsWith('PK')) return matchArrays(await listNpz(file), inputs, path);
  if (start !== NPY_MAGIC) throw unusable(path, file.size ? 'it is not a .npz or .npy file' : 'it is empty');
  if (inputs.length === 1) return { arrays: [await openNpy(file)], notes: [] };
  throw new AppError(
    'bad-input',
    `${path} holds one array, and the model has the inputs ${listed(inputs.map(({ name }) => name))}. Save them in one file with numpy.savez(), each under its name.`,
  );
}

export async function matchArrays(
  stored: ReadonlyMap<string, StoredBytes>,
  inputs: readonly ModelInput[],
  path: string,
): Promise<InputArrays> {
  const names = [...stored.keys()];
  const unnamed = names.length === inputs.length && names.every((name, at) => name === `arr_${at}`);
  const chosen = inputs.map((input, at) => {
    if (stored.has(input.name)) return input.name;
    if (unnamed || (names.length === 1 && inputs.length === 1)) return names[at];
    return names.find(
      (name) =>
        withoutSuffix(name) === withoutSuffix(input.name) && !inputs.some((other) => other.name === name),
    );
  });
  const missing = inputs.filter((_, at) => chosen[at] === undefined).map(({ name }) => name);
  if (missing.length) {
    throw new AppError(
      'bad-input',
      `${path} has no array for the ${missing.length > 1 ? 'inputs' : 'input'} ${listed(missing)}. It holds ${listed(names)}.`,
    );
  }
  const unused = names.filter((name) => !chosen.includes(name));
  const arrays: NpyArray[] = [];
  for (const name of chosen) arrays.push(await openNpy(stored.get(name!)!));
  const notes = [];
  if (unused.length)
    notes.push(`These arrays are not inputs of the model, and are not used: ${listed(unused)}.`);
  if (unnamed && inputs.length > 1)
    notes.push("The arrays have no names, so they go to the model's inputs in order.");
  return { arrays, notes };
}
