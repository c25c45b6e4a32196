import { profileFields, readFields, suggestedText, EMPTY_TEXT } from '../../app/build/profile-fields.ts';
import { profileInputs } from '../../app/build/network-inputs.ts';
import { readModel } from '../../app/onnx/read-model.ts';
import { encodeForParser } from '../../app/onnx/write-model.ts';
import type { TensorRTWorker } from '../../app/tensorrt/worker-client.ts';

/** The sizes that the export form suggests for the model's open dimensions. */
export async function suggestedProfiles(worker: TensorRTWorker, path: string) {
  const file = await readModel(path);
  const { value } = await worker.parse({
    model: encodeForParser(file.model, file.path),
    modelPath: file.path,
  });
  const inputs = profileInputs(value?.inputs ?? []);
  const text = profileFields(inputs).map((field) => [field.key, suggestedText(field) ?? EMPTY_TEXT]);
  const { profile, problems } = readFields(inputs, Object.fromEntries(text));
  if (!profile) throw new Error(`${path} has a dimension that no size is known for. ${problems[0]!.message}`);
  return profile.length ? [profile] : [];
}
