/** One file for one input: NumPy's `.npy`, the `.pb` of ONNX's test data, or raw bytes as trtexec takes them. */
import { formatNumber } from '../../base/counts.ts';
import { AppError } from '../../base/errors.ts';
import { bitsPerElement, byteSize } from '../../model/onnx/data-type.ts';
import { rawTensor } from '../../model/onnx/make.ts';
import type { Model, Tensor } from '../../model/onnx/model.ts';
import { decodeTensor } from '../../model/onnx/read-model.ts';
import { readTensorBytes } from '../../model/onnx/tensor-data.ts';
import { describeShape } from '../profiles/profile.ts';
import { unknownInputMessage } from '../profiles/validate-profile.ts';
import type { InputFile } from './data-choice.ts';
import { fitTensor, misfit, type ModelInput, modelInputs } from './model-inputs.ts';
import { NPY_MAGIC, openNpy, readNpy } from './npy.ts';
import { openFile, readBytes, unusable } from './stored-bytes.ts';

/** The most that protobuf can hold, and more than one input of any model. */
const MOST_FILE_BYTES = 2 ** 31 - 1;

/** A raw file holds no shape, so `shapes` gives it where the model and the file's size leave it open. */
export function readInputFiles(
  model: Model,
  files: readonly InputFile[],
  shapes?: ReadonlyMap<string, readonly number[]>,
): Promise<Tensor[]> {
  const inputs = modelInputs(model);
  return Promise.all(
    files.map(async ({ name, path }, at) => {
      // The parser renames an input that is also an output, and trtexec knows it by that name.
      const input =
        inputs.find((each) => each.name === name) ?? inputs.find((each) => `__${each.name}` === name);
      if (!input) throw new AppError('bad-input', unknownInputMessage(name, inputs));
      if (files.findIndex((other) => other.name === name) < at)
        throw new AppError('bad-input', `The input ${name} is given twice.`);
      const bytes = await readWhole(path);
      const tensor = (await parseTensor(path, bytes)) ?? parseRaw(path, bytes, input, shapes?.get(name));
      return fitTensor(tensor, input, path);
    }),
  );
}

/** A `.npy` or `.pb` file as it is. */
export async function readTensorFile(path: string): Promise<Tensor> {
  const tensor = await parseTensor(path, await readWhole(path));
  if (tensor) return tensor;
  throw unusable(path, 'it is neither a .npy array nor an ONNX tensor of numbers (.pb)');
}

async function readWhole(path: string): Promise<Buffer> {
  const file = await openFile(path);
  if (file.size > MOST_FILE_BYTES) throw unusable(path, 'one value of an input may have at most 2 GiB');
  return readBytes(file, 0, file.size);
}

/** Told apart by content. Null for what may be raw bytes. */
async function parseTensor(path: string, bytes: Buffer): Promise<Tensor | null> {
  if (bytes.toString('latin1', 0, NPY_MAGIC.length) === NPY_MAGIC) {
    const array = await openNpy(await openFile(path));
    return rawTensor('', array.dtype, array.dims, await readNpy(array));
  }
  const tensor = decodeTensor(bytes);
  if (tensor?.storage.kind === 'memory' && bitsPerElement(tensor.dtype) > 0) {
    try {
      return rawTensor(tensor.name, tensor.dtype, tensor.dims, readTensorBytes(tensor));
    } catch (error) {
      // Raw bytes may happen to be protobuf, but hardly with data that fits their shape.
      if (!(error instanceof AppError)) throw error;
    }
  }
  if (/\.(npy|pb)$/i.test(path))
    throw unusable(path, 'it is neither a .npy array nor an ONNX tensor of numbers (.pb)');
  return null;
}

function parseRaw(path: string, bytes: Buffer, input: ModelInput, given?: readonly number[]): Tensor {
  if (/\.npz$/i.test(path))
    throw misfit(path, input, 'it holds several arrays; give it as a data set (--data)');
  if (/\.(jpe?g|png)$/i.test(path))
    throw misfit(path, input, 'it is an image; give it as a data set (--data)');
  if (/\.(txt|csv|json|pth?)$/i.test(path)) throw misfit(path, input, 'save its numbers with numpy.save()');
  const { dtype } = input;
  const shape = given ?? input.shape;
  if (!dtype || !shape || shape.filter((dim) => typeof dim !== 'number').length > 1)
    throw misfit(
      path,
      input,
      'raw bytes do not tell their shape; save them with numpy.save(), or give the shape (--shapes)',
    );
  const withOpen = (size: number) => shape.map((dim) => (typeof dim === 'number' ? dim : size));
  const unit = byteSize(dtype, withOpen(1));
  const dims = withOpen(Math.max(1, Math.floor(bytes.length / unit)));
  if (byteSize(dtype, dims) === bytes.length) return rawTensor('', dtype, dims, bytes);
  const needed = `${shape.every((dim) => typeof dim === 'number') ? '' : 'a multiple of '}${formatNumber(unit)}`;
  throw misfit(
    path,
    input,
    `it is neither a .npy nor a .pb file, and as raw ${dtype}${describeShape(shape)} it needs ${needed} bytes, not ${formatNumber(bytes.length)}`,
  );
}
