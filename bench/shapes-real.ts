/**
 * Holds inferred shapes against the real TensorRT parser and against ONNX Runtime at two input sizes.
 *
 *   npm run bench:shapes -- MODEL... [--list] [--dim NAME=FIRST,SECOND]
 *
 * `--dim` sets a dimension that must fit the others, such as the length of a mask over past and new tokens.
 */
import { basename } from 'node:path';
import { parseArgs } from 'node:util';
import { isConstantNode } from '../app/model/onnx/constants.ts';
import { makeNode, tensorInfo } from '../app/model/onnx/make.ts';
import type { ModelFile } from '../app/model/onnx/model-file.ts';
import { indexModel, MAIN_SCOPE, NO_TENSOR, type TensorId } from '../app/model/onnx/model-index.ts';
import type { Dim, Model } from '../app/model/onnx/model.ts';
import { readModel } from '../app/model/onnx/read-model.ts';
import { readNumbers } from '../app/model/onnx/tensor-data.ts';
import { findContradictions } from '../app/model/shapes/contradictions.ts';
import { rangeOf } from '../app/model/shapes/expr/evaluate.ts';
import { sizesOf } from '../app/model/shapes/expr/expr.ts';
import { inferShapes, type Shapes } from '../app/model/shapes/infer.ts';
import { formatType } from '../app/model/shapes/types/inferred-type.ts';
import { seededInputs } from '../app/runtime/data/seeded-inputs.ts';
import { OnnxRuntime } from '../app/runtime/onnx-runtime/onnx-runtime.ts';
import { stageModel } from '../app/runtime/runner/stage-model.ts';
import { defaultInstallation } from '../app/runtime/tensorrt/installations/find-installations.ts';
import type { NetworkTensor } from '../app/runtime/tensorrt/library/parse.ts';
import { makeToolchain } from '../app/runtime/tensorrt/library/toolchain.ts';
import { TensorRTWorker } from '../app/runtime/tensorrt/worker-client.ts';

const GOAL = 0.95;
/** Odd sizes, where rounding up and rounding down part ways. */
const SIZES = [
  { batch: 1, length: 7, side: 225 },
  { batch: 3, length: 18, side: 130 },
];

const { values: flags, positionals: paths } = parseArgs({
  allowPositionals: true,
  options: { list: { type: 'boolean' }, dim: { type: 'string', multiple: true } },
});
if (paths.length === 0) {
  console.error('Give one or more models.');
  process.exit(2);
}

/** Null when the parser refuses the model, and so answers for a part of it only. */
async function tensorrtTypes(worker: TensorRTWorker, { model }: ModelFile) {
  const index = indexModel(model);
  const nodes = model.graph.nodes.map((node, at) => ({ ...node, name: `node${at}` }));
  using staged = await stageModel({ ...model, graph: { ...model.graph, nodes } });
  const { value } = await worker.parse({
    ...staged.source,
    layerKeys: nodes.map(({ name }) => name),
  });
  if (!value?.parsed) return null;
  const types = new Map<TensorId, NetworkTensor>();
  value.layerOutputs.forEach((tensors, node) => {
    const outputs = index.nodes[node]!.outputs.filter((id) => id !== NO_TENSOR);
    if (outputs.length === tensors.length) outputs.forEach((id, at) => types.set(id, tensors[at]!));
  });
  return types;
}

function withGivenDims(model: Model, run: number): Model {
  const given = new Map<Dim, number>(
    flags.dim
      ?.map((text) => text.split('='))
      .map(([name = '', sizes = '']) => [name, Number(sizes.split(',')[run])]),
  );
  const inputs = model.graph.inputs.map(({ name, type }) =>
    type?.kind === 'tensor'
      ? tensorInfo(
          name,
          type.dtype,
          type.shape?.map((dim) => given.get(dim) ?? dim),
        )
      : { name, type },
  );
  return { ...model, graph: { ...model.graph, inputs } };
}

/** Runs the model with a Shape node on every tensor, which spares returning the tensors themselves. */
async function compareWithRuntime(runtime: OnnxRuntime, { model }: ModelFile, shapes: Shapes) {
  const index = indexModel(model);
  const tensors = index.tensors.filter(
    ({ id, scope, producer }) =>
      scope === MAIN_SCOPE &&
      producer !== null &&
      shapes.types[id]!.shape &&
      !isConstantNode(index.nodes[producer]!.node),
  );
  const probes = tensors.map(({ id, name }) => makeNode('Shape', [name], [`shape of ${id}`]));
  const outputs = probes.map((probe) => ({ name: probe.outputs[0]! }));
  const probed = { ...model, graph: { ...model.graph, nodes: [...model.graph.nodes, ...probes], outputs } };
  const feeds = SIZES.map((sizes, run) => seededInputs(withGivenDims(model, run), { sizes }));
  const tally = { compared: 0, wrong: 0, runs: 0 };
  for (const [run, result] of (await runtime.run(probed, feeds)).entries()) {
    if (!('outputs' in result)) {
      console.log(`  ONNX Runtime, size ${run + 1}: ${result.refusal.slice(0, 200)}`);
      continue;
    }
    tally.runs++;
    const bindings = new Map(
      shapes.dimensions.map(({ name, kind, places: [place] }) => {
        const input = feeds[run]!.find((feed) => feed.name === index.tensors[place!.tensor]!.name)!;
        return [name, (kind === 'value' ? readNumbers(input) : input.dims)[place!.position]!];
      }),
    );
    const sizeNames = new Set(shapes.sizes.map(({ name }) => name));
    tensors.forEach(({ id, name }, at) => {
      const actual = readNumbers(result.outputs[at]!);
      const shape = shapes.types[id]!.shape!;
      const holds = shape.every((dim, axis) => {
        const [low, high] = rangeOf(dim, bindings);
        // The first sight of a size fixes it, and every later use must agree.
        const size = typeof dim === 'number' ? '' : dim.key.slice(1);
        if (sizeNames.has(size) && !bindings.has(size)) bindings.set(size, actual[axis]!);
        return low <= actual[axis]! && actual[axis]! <= high;
      });
      tally.compared++;
      if ((holds && shape.length === actual.length) || tally.wrong++ >= 5) return;
      console.log(`  wrong: ${name} is [${actual.join(', ')}], not ${formatType(shapes.types[id]!)}`);
    });
  }
  return tally;
}

const worker = new TensorRTWorker(makeToolchain(defaultInstallation()));
const runtime = new OnnxRuntime();
for (const path of paths) {
  const file = await readModel(path);
  const index = indexModel(file.model);
  const before = process.cpuUsage();
  const shapes = inferShapes(index, { ignoreDeclared: true });
  const { user, system } = process.cpuUsage(before);
  console.log(
    `${basename(path)}: ${index.nodes.length} nodes, inferred in ${Math.round((user + system) / 1000)} ms of CPU`,
  );
  const conflicts = shapes.conflicts.filter(({ conditional }) => !conditional);
  for (const { message } of conflicts) console.log(`  conflict: ${message}`);

  const reported = await tensorrtTypes(worker, file);
  const count = { open: 0, expressed: 0 };
  for (const [id, { shape }] of reported ?? []) {
    shape?.forEach((dim, axis) => {
      if (dim >= 0) return;
      const ours = shapes.types[id]!.shape?.[axis];
      count.open++;
      if (ours !== undefined && sizesOf(ours).length === 0) count.expressed++;
      else if (flags.list)
        console.log(`  no expression: ${index.tensors[id]!.name} ${formatType(shapes.types[id]!)}`);
    });
  }
  const contradictions = findContradictions(index, shapes, (id) => reported?.get(id));
  for (const { message } of contradictions) console.log(`  ${message}`);
  console.log(
    reported
      ? `  TensorRT: ${count.expressed} of ${count.open} open dimensions have an expression; ${contradictions.length} contradictions`
      : '  TensorRT: does not parse',
  );
  const { compared, wrong, runs } = await compareWithRuntime(runtime, file, shapes);
  console.log(`  ONNX Runtime: ${compared} shapes compared in ${runs} runs, ${wrong} wrong`);
  const failed = wrong + conflicts.length + contradictions.length > 0 || runs < SIZES.length;
  if (failed || count.expressed < GOAL * count.open) process.exitCode = 1;
}
worker.dispose();
runtime[Symbol.dispose]();
