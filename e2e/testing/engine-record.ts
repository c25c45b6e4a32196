/** As much of a record as the callers read, with names that would end a string or a comment if they were pasted in. */
import { DEFAULT_SETTINGS } from '../../app/runtime/tensorrt/engine/settings.ts';
import type { EngineRecord } from '../../app/tasks/record/contract.ts';

export const HOSTILE_NAME = '../x"\'\\ \n#error */ @MODEL@ $& ${y} ??/ ``` \u202e模😀';

const port = (name: string, dtype: string, ...shape: unknown[]) => ({
  name,
  dtype,
  shape,
  isShapeTensor: false,
});
const range = (name: string, min: number[], max: number[]) => ({ name, min, opt: min, max });

/** Every input and output starts with the batch. */
export const BATCHED = {
  engine: { name: 'my model.engine' },
  tensorrt: { product: 'tensorrt', version: '10.6.0.26' },
  targets: { runsOn: HOSTILE_NAME },
  inputs: [port(HOSTILE_NAME, 'float32', 'batch', 3)],
  outputs: [port('scores', 'float16', 'batch', null), port('Scores', 'int64', 'batch')],
  settings: { ...DEFAULT_SETTINGS, profiles: [[range(HOSTILE_NAME, [1, 3], [8, 3])]] },
  plugins: [],
  paddedOutputs: [],
  lengthInputs: [],
} as unknown as EngineRecord;

const profile = (most: number) => [
  range(HOSTILE_NAME, [1, 3], [most, 3]),
  range('size', [1, 1], [4, 4]),
  range('length_slots', [1], [100]),
];

/** Has all that a caller must handle. */
export const DEMANDING = {
  ...BATCHED,
  inputs: [
    ...BATCHED.inputs,
    { ...port('size', 'int64', 2), isShapeTensor: true },
    port('length_slots', 'int64', 'length'),
  ],
  outputs: [...BATCHED.outputs, port('computed_length', 'int64', 1)],
  settings: { ...DEFAULT_SETTINGS, profiles: [profile(1), profile(8)] },
  plugins: [{ name: `lib${HOSTILE_NAME}.so`, embedded: false }],
  paddedOutputs: [{ output: 'scores', axis: 1, count: 'Scores' }],
  lengthInputs: [{ input: 'length_slots', output: 'computed_length' }],
} as unknown as EngineRecord;
