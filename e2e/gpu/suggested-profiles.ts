import { readModel } from '../../app/model/onnx/read-model.ts';
import type { TensorRTWorker } from '../../app/runtime/tensorrt/worker-client.ts';
import { parseAsIs } from '../../app/tasks/export/parse-as-is.ts';
import { readFields } from '../../app/tasks/export/profile-fields.ts';
import { suggestSizes } from '../../app/tasks/export/suggest-sizes.ts';

/** The sizes that the export form suggests for the model's open dimensions. */
export async function suggestedProfiles(worker: TensorRTWorker, path: string) {
  const file = await readModel(path);
  const { inputs } = await parseAsIs(worker, file.model);
  if (!inputs) throw new Error(`TensorRT does not parse ${path}.`);
  const { profile, problems } = readFields(inputs, suggestSizes(file.model, inputs));
  if (!profile) throw new Error(`${path} has a dimension that no size is known for. ${problems[0]!.message}`);
  return profile.length ? [profile] : [];
}
