/**
 * The time and memory of a conversion, beside NVIDIA's Model Optimizer on the same samples.
 *   npm run bench:converting -- --models DIR [--python PATH] [NAME:TARGET...]
 */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { processCost, type ProcessCost } from '../process-cost.ts';
import { subjectIn, withModelOpt, withTrtscope } from './converters.ts';

const GOALS = [
  'resnet50:fp16',
  'dinov2-small:fp16',
  'minilm:fp16',
  'flan-t5-small-encoder:fp16',
  'resnet50:int8',
];

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { models: { type: 'string' }, python: { type: 'string', default: 'python3' } },
});
if (!values.models) throw new Error('Name the folder of the models (--models).');
const scratch = mkdtempSync(join(tmpdir(), 'trtscope-bench-'));

const described = ({ code, wall, cpu, memory }: ProcessCost) =>
  `${wall.toFixed(1)} s (CPU ${cpu.toFixed(0)} s), ${memory.toFixed(0)} MB${code === 0 ? '' : `, exit ${code}`}`;

console.log('| Model | To | trtscope | ModelOpt | Met |\n|---|---|---|---|---|');
for (const work of positionals.length ? positionals : GOALS) {
  const [name, target] = work.split(':') as [string, string];
  const subject = subjectIn(values.models, name);
  const output = (side: string) => join(scratch, `${name}.${target}.${side}.onnx`);
  const ours = await processCost(...withTrtscope(subject.model, target, output('ours'), subject.calibration));
  const theirs = await processCost(...withModelOpt(values.python, subject, target, output('theirs')));
  const met = ours.code === 0 && ours.wall <= theirs.wall && ours.memory <= theirs.memory;
  console.log(`| ${name} | ${target} | ${described(ours)} | ${described(theirs)} | ${met ? 'yes' : 'no'} |`);
  if (!met) process.exitCode = 1;
}
rmSync(scratch, { recursive: true });
