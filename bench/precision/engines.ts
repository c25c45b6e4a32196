/**
 * The error and latency of strongly typed engines, beside those of NVIDIA's Model Optimizer. It needs a GPU.
 *   npm run bench:precision -- --models DIR --out DIR [--tensorrt DIR] [--python PATH] [--seconds N] [NAME:VARIANT,...]...
 * A variant is fp16, fp16-no-data, a value of `build --precision`, quantize-TARGET or modelopt-TARGET.
 * The variants of one argument are made in turn and share a timing cache, so that equal layers get equal kernels.
 * The arguments are made side by side, within --seconds. Then each engine is timed alone.
 */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { formatError } from '../../app/runtime/measure/format-error.ts';
import { EngineRunner } from '../../app/runtime/tensorrt/engine-runner.ts';
import {
  defaultInstallation,
  installationAt,
} from '../../app/runtime/tensorrt/installations/find-installations.ts';
import { makeToolchain, requireInstallation } from '../../app/runtime/tensorrt/library/toolchain.ts';
import { TensorRTWorker } from '../../app/runtime/tensorrt/worker-client.ts';
import { CLI } from '../../e2e/testing/run-cli.ts';
import { median } from '../rows.ts';
import { subjectIn, withModelOpt, withTrtscope, type CommandLine, type Subject } from './converters.ts';
import { goalOf, type Measured } from './goals.ts';
import { TestSet } from './test-set.ts';

const FP16 = 'fp16,fp16-no-data,modelopt-fp16';
const GOALS = [
  `resnet50:${FP16},int8`,
  'resnet50:modelopt-int8',
  ...['dinov2-small', 'minilm', 'flan-t5-small-encoder'].map((name) => `${name}:${FP16},int8,fp8,auto`),
  'vit-base:fp16,auto',
  'vit-base:fp8',
];

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    models: { type: 'string' },
    out: { type: 'string' },
    tensorrt: { type: 'string' },
    python: { type: 'string', default: 'python3' },
    seconds: { type: 'string', default: '3600' },
  },
});
const { models, out } = values;
if (!models || !out)
  throw new Error('Name the folder of the models (--models), and one for the results (--out).');
mkdirSync(out, { recursive: true });
const toolchain = makeToolchain(values.tensorrt ? installationAt(values.tensorrt) : defaultInstallation());
const onInstallation = `--tensorrt=${requireInstallation(toolchain).folder}`;
const deadline = Date.now() + Number(values.seconds) * 1000;
const worker = new TensorRTWorker(toolchain);
const testSets = new Map<string, Promise<TestSet>>();
const results = new Map<string, Measured>();

const fileOf = (name: string, variant: string, ending: string) => join(out, `${name}.${variant}.${ending}`);
const load = (name: string, variant: string) =>
  new EngineRunner(worker, { path: fileOf(name, variant, 'engine'), device: 0, trusted: false });

/** FP16 is converted and then built, on both sides. With 8 bits the engine has a say, so `build` does both. */
function commandsFor(subject: Subject, variant: string, buildFlags: readonly string[]): CommandLine[] {
  const { name, model, calibration } = subject;
  const build = (...args: string[]): CommandLine => [
    process.execPath,
    [CLI, 'build', ...args, ...buildFlags, `--saveEngine=${fileOf(name, variant, 'engine')}`],
  ];
  const converted = fileOf(name, variant, 'onnx');
  const buildConverted = build(converted, '--stronglyTyped', '--skipInference');
  if (variant.startsWith('modelopt-'))
    return [withModelOpt(values.python, subject, variant.split('-')[1]!, converted), buildConverted];
  if (variant.startsWith('quantize-'))
    return [withTrtscope(model, variant.replace('quantize-', ''), converted, calibration), buildConverted];
  if (variant.startsWith('fp16'))
    return [
      withTrtscope(model, 'fp16', converted, variant === 'fp16' ? calibration : undefined),
      buildConverted,
    ];
  return [build(model, `--precision=${variant}`, `--data=${calibration}`)];
}

async function runLogged([program, args]: CommandLine, log: string): Promise<number | null> {
  const file = openSync(log, 'a');
  const start = Date.now();
  const child = spawn(program, args, {
    stdio: ['ignore', file, file],
    timeout: Math.max(1, deadline - start),
  });
  const [code] = await once(child, 'exit');
  writeFileSync(file, `\nExit ${code} after ${((Date.now() - start) / 1000).toFixed(0)} s.\n`);
  closeSync(file);
  return code;
}

async function make(name: string, variants: readonly string[]): Promise<void> {
  const subject = subjectIn(models!, name);
  if (!testSets.has(name)) testSets.set(name, TestSet.open(subject));
  const testSet = await testSets.get(name)!;
  const flags = [
    onInstallation,
    testSet.shapesFlag,
    `--timingCacheFile=${fileOf(name, variants[0]!, 'cache')}`,
  ];
  const plans = variants.map((variant) => {
    const commands = commandsFor(subject, variant, flags);
    const run = (command: CommandLine) => runLogged(command, fileOf(name, variant, 'log'));
    // A conversion needs no timing cache, so it does not wait for its turn.
    const converted = commands.length > 1 ? run(commands[0]!) : Promise.resolve(0);
    return { variant, converted, build: () => run(commands.at(-1)!) };
  });
  for (const { variant, converted, build } of plans) {
    const code = (await converted) === 0 ? await build() : await converted;
    results.set(`${name}:${variant}`, { code });
    if (code !== 0) continue;
    using engine = load(name, variant);
    results.set(`${name}:${variant}`, { code, error: await testSet.errorOf(engine) });
  }
}

async function time(name: string, variant: string): Promise<number> {
  using engine = load(name, variant);
  const { milliseconds, layerTimes } = await engine.time((await testSets.get(name)!).batches[0]!.inputs);
  const layers = layerTimes.at(-1)!.map((layer) => `${layer.milliseconds.toFixed(4)}\t${layer.name}\n`);
  writeFileSync(fileOf(name, variant, 'layers.tsv'), layers.join(''));
  return median(milliseconds);
}

const chains = (positionals.length ? positionals : GOALS).map((argument) => {
  const [name, variants] = argument.split(':') as [string, string];
  return { name, variants: variants.split(',') };
});
await Promise.all(
  chains.map(({ name, variants }) => make(name, variants).catch((error) => console.error(name, error))),
);
const rows = chains.flatMap(({ name, variants }) => variants.map((variant) => ({ name, variant })));
for (const { name, variant } of rows) {
  const made = results.get(`${name}:${variant}`);
  if (made?.error !== undefined)
    results.set(`${name}:${variant}`, { ...made, milliseconds: await time(name, variant) });
}
worker.dispose();

console.log('| Model | Engine | Latency | Error | Times FP16 | Goal | Met |\n|---|---|---|---|---|---|---|');
for (const { name, variant } of rows) {
  const measured = results.get(`${name}:${variant}`) ?? { code: null };
  const { code, error, milliseconds } = measured;
  const [goal, met] = goalOf(name, variant, measured, (other) => results.get(`${name}:${other}`)) ?? [];
  const fp16 = results.get(`${name}:fp16`)?.milliseconds;
  const figures =
    error === undefined
      ? [`exit ${code}`, '', '']
      : [`${milliseconds!.toFixed(3)} ms`, formatError(error), fp16 ? (fp16 / milliseconds!).toFixed(2) : ''];
  console.log(`| ${[name, variant, ...figures, goal ?? '', goal ? (met ? 'yes' : 'no') : ''].join(' | ')} |`);
  if (met === false) process.exitCode = 1;
}
