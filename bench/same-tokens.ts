/**
 * Fixes a language model as onnxruntime-genai's model builder writes it, builds it with a prefill and a decode profile,
 * and lets both models generate tokens in ONNX Runtime. Ends with 1 unless all three steps succeed.
 *
 *   python -m onnxruntime_genai.models.builder -m HuggingFaceTB/SmolLM2-135M-Instruct -o FOLDER -p int4 -e cpu
 *   npm run bench:tokens -- FOLDER/model.onnx
 */
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { makeTensor } from '../app/model/onnx/make.ts';
import type { Model, Tensor } from '../app/model/onnx/model.ts';
import { readModel } from '../app/model/onnx/read-model.ts';
import { readNumbers } from '../app/model/onnx/tensor-data.ts';
import { OnnxRuntime } from '../app/runtime/onnx-runtime/onnx-runtime.ts';
import { mayLowerAccuracy, repeatable } from '../app/runtime/onnx-runtime/repeatable-model.ts';
import { CLI } from '../e2e/testing/run-cli.ts';

const NEW_TOKENS = 32;
/** "The three largest cities in France are", in SmolLM2's vocabulary. */
const PROMPT = [504, 1296, 3995, 4199, 281, 4649, 359];
/** Prefill, then decode. */
const PROFILES = [
  'batch_size=1',
  'sequence_length=1:64:512,1',
  'past_sequence_length=0,1:256:1023',
  'total_sequence_length=1:64:512,2:257:1024',
].flatMap((range) => ['--dim', range]);

function trtscope(...args: string[]): void {
  execFileSync(process.execPath, [CLI, ...args], { stdio: 'inherit' });
}

/** Greedily, from an empty cache. The first call gets `prefilled` tokens of the prompt, and each later call one token. */
async function generate(
  runtime: OnnxRuntime,
  model: Model,
  emptyCache: readonly Tensor[],
  prefilled = PROMPT.length,
): Promise<number[]> {
  using runner = runtime.load(model);
  const tokens = [...PROMPT];
  let cache = emptyCache;
  for (let [start, end] = [0, prefilled]; tokens.length < PROMPT.length + NEW_TOKENS; start = end++) {
    const result = await runner.run([
      makeTensor('input_ids', 'int64', [1, end - start], tokens.slice(start, end)),
      makeTensor('attention_mask', 'int64', [1, end], 1),
      ...cache,
    ]);
    if ('refusal' in result) assert.fail(result.refusal);
    const [logits, ...present] = result.outputs as [Tensor, ...Tensor[]];
    const scores = readNumbers(logits).slice(-logits.dims.at(-1)!);
    if (end === tokens.length)
      tokens.push(scores.reduce((best, score, at) => (score > scores[best]! ? at : best), 0));
    cache = present.map((tensor) => ({ ...tensor, name: tensor.name.replace('present', 'past_key_values') }));
  }
  return tokens.slice(PROMPT.length);
}

function isSame(title: string, expected: readonly number[], actual: readonly number[]): boolean {
  const parting = expected.findIndex((token, at) => token !== actual[at]);
  const outcome =
    parting < 0 ? `gives the same ${NEW_TOKENS} tokens` : `differs from token ${parting + 1} on`;
  console.log(`${title} ${outcome}.`);
  return parting < 0;
}

const [path = assert.fail('Name a model.')] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), 'same-tokens-'));
try {
  const [fixedPath, enginePath] = [join(folder, 'fixed.onnx'), join(folder, 'fixed.engine')];
  trtscope('fix', path, '--output', fixedPath);
  trtscope('build', fixedPath, `--saveEngine=${enginePath}`, ...PROFILES);
  const [original, fixed] = [(await readModel(path)).model, (await readModel(fixedPath)).model];
  const emptyCache = fixed.graph.inputs.flatMap(({ name, type }) =>
    name.startsWith('past_key_values') && type?.kind === 'tensor'
      ? makeTensor(name, type.dtype, [1, Number(type.shape![1]), 0, Number(type.shape![3])])
      : [],
  );
  using runtime = new OnnxRuntime();
  const tokens = await generate(runtime, fixed, emptyCache);
  console.log(
    `The engine has ${Math.round(statSync(enginePath).size / 1e6)} MB. The fixed model gives ${tokens.join(' ')}.`,
  );
  const expected = await generate(runtime, original, emptyCache);
  if (!isSame('The original', expected, tokens)) process.exitCode = 1;
  // The attribute lets this CPU round the activations to 8 bits, which is no property of the weights.
  if (original.graph.nodes.some(mayLowerAccuracy)) {
    const unrounded = await generate(runtime, repeatable(original), emptyCache);
    isSame('Without its accuracy_level, the original', unrounded, tokens);
    const stepwise = await generate(runtime, original, emptyCache, 1);
    isSame('Beside itself, when it gets the prompt token by token, it', expected, stepwise);
  }
} finally {
  rmSync(folder, { recursive: true });
}
