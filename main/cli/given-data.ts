import type { Model } from '../../app/model/onnx/model.ts';
import type { DataChoice } from '../../app/runtime/data/data-choice.ts';
import type { DataSet } from '../../app/runtime/data/data-set.ts';
import { openData } from '../../app/runtime/data/open-data.ts';
import type { NamedShape } from '../../app/runtime/profiles/shape-flags.ts';
import { printable } from './terminal.ts';

/** For a command that makes up the other inputs itself. It says how the data was understood. */
export async function openGivenData(
  model: Model,
  choice: DataChoice | null,
  runShapes: readonly NamedShape[],
): Promise<DataSet | null> {
  if (!choice) return null;
  const shapes = new Map(runShapes.map(({ name, dims }) => [name, dims]));
  const data = await openData(model, choice, { shapes, onlyGiven: true });
  for (const note of data.notes) process.stderr.write(`note: ${printable(note)}\n`);
  return data;
}
