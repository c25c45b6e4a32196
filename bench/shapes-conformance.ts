/**
 * Scores shape inference on ONNX's node conformance models, with the declared output shapes ignored.
 *
 *   npm run conformance:shapes -- FOLDER [--list]
 *
 * FOLDER holds one folder per test, with `model.onnx` and `test_data_set_0/{input,output}_N.pb`.
 */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { elementCount, isInteger } from '../app/model/onnx/data-type.ts';
import { indexModel, MAIN_SCOPE } from '../app/model/onnx/model-index.ts';
import type { Tensor } from '../app/model/onnx/model.ts';
import { decodeTensor, readModel } from '../app/model/onnx/read-model.ts';
import { readNumbers } from '../app/model/onnx/tensor-data.ts';
import { rangeOf, type Bindings } from '../app/model/shapes/expr/evaluate.ts';
import { inferShapes } from '../app/model/shapes/infer.ts';
import {
  constantValues,
  formatType,
  isDescribed,
  type InferredType,
} from '../app/model/shapes/types/inferred-type.ts';

const GOAL = 0.9;

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { list: { type: 'boolean' } },
});
const [folder] = positionals;
if (!folder || !existsSync(folder)) {
  console.error('Give the folder of the conformance models.');
  process.exit(2);
}

function sample(test: string, file: string): Tensor | null {
  const path = join(test, 'test_data_set_0', `${file}.pb`);
  return existsSync(path) ? decodeTensor(readFileSync(path)) : null;
}

function agrees(type: InferredType, expected: Tensor, bindings: Bindings): boolean {
  if (type.dtype && type.dtype !== expected.dtype) return false;
  if (!type.shape) return true;
  const fits = type.shape.every((dim, axis) => {
    const [low, high] = rangeOf(dim, bindings);
    return low <= expected.dims[axis]! && expected.dims[axis]! <= high;
  });
  if (!fits || type.shape.length !== expected.dims.length) return false;
  const actual = constantValues(type) && readNumbers(expected);
  const close = (value: number, at: number) =>
    Object.is(value, actual![at]) || Math.abs(value - actual![at]!) <= 1e-5 * Math.abs(value);
  return constantValues(type)?.every(close) ?? true;
}

const count = { models: 0, outputs: 0, described: 0, exact: 0, contradictions: 0, conflicts: 0 };
for (const name of readdirSync(folder).sort()) {
  const test = join(folder, name);
  if (!existsSync(join(test, 'model.onnx'))) continue;
  const index = indexModel((await readModel(join(test, 'model.onnx'))).model);
  const { inputs, outputs } = index.scopes[MAIN_SCOPE]!;
  const shapes = inferShapes(index, { ignoreDeclared: true });
  const bindings = new Map<string, number>();
  for (const { name: symbol, kind, places } of shapes.dimensions) {
    const { tensor, position } = places[0]!;
    const input = sample(test, `input_${inputs.indexOf(tensor)}`);
    if (input) bindings.set(symbol, (kind === 'value' ? readNumbers(input) : input.dims)[position]!);
  }
  // A second inference knows the small integer inputs, and so takes the rules' paths for constants too.
  const inputValues = new Map<string, number[]>();
  inputs.forEach((id, at) => {
    const input = sample(test, `input_${at}`);
    const readable = input && (isInteger(input.dtype) || input.dtype === 'float32' || input.dtype === 'bool');
    if (readable && elementCount(input.dims) <= 64)
      inputValues.set(index.tensors[id]!.name, [...readNumbers(input)]);
  });
  const informed = inferShapes(index, { ignoreDeclared: true, inputValues });

  count.models++;
  for (const { message } of [...shapes.conflicts, ...informed.conflicts].filter(
    ({ conditional }) => !conditional,
  )) {
    count.conflicts++;
    console.log(`false conflict  ${name}: ${message}`);
  }
  outputs.forEach((id, at) => {
    const expected = sample(test, `output_${at}`);
    if (!expected) return;
    const type = shapes.types[id]!;
    count.outputs++;
    if (type.shape?.every(isDescribed)) count.described++;
    else if (flags.list) console.log(`not described   ${name} #${at}: ${formatType(type)}`);
    if (type.shape?.every((dim) => new Set(rangeOf(dim, bindings)).size === 1)) count.exact++;
    for (const claim of [type, informed.types[id]!].filter(
      (claimed) => !agrees(claimed, expected, bindings),
    )) {
      count.contradictions++;
      console.log(
        `contradiction   ${name} #${at}: ${formatType(claim)}, expected ${expected.dtype}[${expected.dims.join(', ')}]`,
      );
    }
  });
}

const share = (part: number) => `${part} (${((100 * part) / count.outputs).toFixed(1)}%)`;
console.log(`${count.models} models, ${count.outputs} tensor outputs
  a rank, and every dimension a number, an expression or a bound: ${share(count.described)}
  with no bound among them: ${share(count.exact)}
  contradictions of the expected type, shape or values: ${count.contradictions}
  conflicts reported in these valid models: ${count.conflicts}`);
process.exitCode = Number(
  count.contradictions + count.conflicts > 0 || !(count.described >= GOAL * count.outputs),
);
