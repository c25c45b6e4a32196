/**
 * Whether a comparison names the right node first.
 *   npm run bench:culprits -- FOLDER [--from N] [--to N] [--t5-fp16 MODEL]
 * FOLDER has NAME.onnx and NAME.test.npz for each of the four models.
 */
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import type { Model } from '../../app/model/onnx/model.ts';
import { readModel } from '../../app/model/onnx/read-model.ts';
import { openData } from '../../app/runtime/data/open-data.ts';
import { seededRandom } from '../../app/runtime/data/seeded-inputs.ts';
import { formatError } from '../../app/runtime/measure/format-error.ts';
import { overflowsFp16 } from '../../app/runtime/measure/statistics.ts';
import { compareModels, measureValues } from '../../app/tasks/run/values/measure-values.ts';
import { FAULT_KINDS, plantFault } from '../../e2e/testing/planted-fault.ts';

const MODELS = ['resnet50', 'dinov2-small', 'minilm', 'flan-t5-small-encoder'];
const GOAL = 0.95;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    from: { type: 'string', default: '1' },
    to: { type: 'string', default: '100' },
    't5-fp16': { type: 'string' },
  },
});
const [folder] = positionals;
if (!folder) throw new Error('Name the folder of the models.');

async function open(name: string, sample: number) {
  const { model } = await readModel(join(folder!, `${name}.onnx`));
  const all = await openData(model, { path: join(folder!, `${name}.test.npz`) });
  return { model, data: all.filter((position) => position === sample % all.count) };
}

/** A fault that changes nothing on its sample counts as a miss. */
async function trial(seed: number): Promise<boolean> {
  const [name, kind] = [MODELS[seed % MODELS.length]!, FAULT_KINDS[seed % FAULT_KINDS.length]!];
  const { model, data } = await open(name, seed);
  const planted = plantFault(model, kind, seededRandom(seed, 'fault'));
  const [first] = (await compareModels(model, planted.model, data)).culprits;
  const isFound = first?.place.node.name === planted.node.name;
  const said = first
    ? `${first.place.node.name}, ${formatError(first.addedError)}. ${first.explanation}`
    : 'no culprit';
  console.log(`${seed} ${isFound ? 'found' : `MISSED ${planted.node.name}`}: ${name}, ${kind}: ${said}`);
  return isFound;
}

/** The right answer comes from the FP32 model alone: its first tensor past 65,504 that the other model has in FP16. */
async function findsOverflow(half: Model): Promise<boolean> {
  const { model, data } = await open('flan-t5-small-encoder', 0);
  const { tensors, culprits } = await compareModels(model, half, data);
  const halves = new Set(
    (await measureValues(half, data)).tensors
      .filter(({ dtype }) => dtype === 'float16')
      .map(({ name }) => name),
  );
  const expected = tensors.find(
    ({ name, statistics }) => halves.has(name) && statistics && overflowsFp16(statistics),
  );
  console.log(
    `flan-T5 first overflows at ${expected?.name}. Named: ${culprits[0]?.place.node.name}. ${culprits[0]?.explanation}`,
  );
  return !!expected && culprits[0]?.kind === 'overflow' && culprits[0].tensor === expected.name;
}

const results: boolean[] = [];
for (let seed = Number(values.from); seed <= Number(values.to); seed++) results.push(await trial(seed));
const found = results.filter(Boolean).length;
console.log(`The planted fault is the first culprit in ${found} of ${results.length} trials.`);
const overflowIsNamed =
  !values['t5-fp16'] || (await findsOverflow((await readModel(values['t5-fp16'])).model));
if (found < GOAL * results.length || !overflowIsNamed) process.exitCode = 1;
