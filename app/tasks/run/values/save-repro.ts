import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { describeFileError } from '../../../base/files/file-error.ts';
import { refuseToReplaceInput } from '../../../base/files/files-in-use.ts';
import { writeWhole } from '../../../base/files/write-whole.ts';
import { writeModel } from '../../../model/onnx/write-model.ts';
import { encodeNpy } from '../../../runtime/data/npy.ts';
import type { SavedRepro } from './contract.ts';
import type { Repro } from './measure-values.ts';

export async function saveRepro(repro: Repro, folder: string): Promise<SavedRepro> {
  const files = ['reference.onnx', 'other.onnx', ...repro.inputs.map(({ name }) => `${name}.npy`)];
  for (const file of files) refuseToReplaceInput(join(folder, file));
  await mkdir(folder, { recursive: true }).catch((error: unknown) => {
    throw describeFileError(error, 'write', folder);
  });
  await writeModel(repro.reference, join(folder, 'reference.onnx'));
  await writeModel(repro.other, join(folder, 'other.onnx'));
  for (const input of repro.inputs) await writeWhole(join(folder, `${input.name}.npy`), encodeNpy(input));
  const inputs = repro.inputs.map(({ name }) => `${name}:${name}.npy`).join(',');
  const loading = inputs ? [`--loadInputs=${inputs}`] : [];
  const flags = repro.buildFlags;
  const commands = flags
    ? [
        ['trtscope build other.onnx --saveEngine=other.engine --skipInference', ...flags],
        ['trtscope run reference.onnx --against other.engine --built-from other.onnx', ...flags, ...loading],
      ]
    : [['trtscope run reference.onnx --against other.onnx', ...loading]];
  const command = commands.map((words) => words.join(' ')).join('; ');
  return { folder, files, command, error: repro.error };
}
