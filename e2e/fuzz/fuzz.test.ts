/**
 * Every reader must give a result or a sentence for the user, whatever it is fed. A seeded minute runs with the
 * tests; for more, `FUZZ_SEED=7 FUZZ_SCALE=20 npx vitest run e2e/fuzz`. What it finds becomes a test beside the reader.
 */
import fc from 'fast-check';
import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { AppError } from '../../app/base/errors.ts';
import { parseJson } from '../../app/base/json.ts';
import { validateDeclarations } from '../../app/model/declarations/declarations-file.ts';
import { ExpressionError, parseShape } from '../../app/model/declarations/parse-expression.ts';
import { findWeightFaults } from '../../app/model/onnx/external-data.ts';
import { makeTensor } from '../../app/model/onnx/make.ts';
import { indexModel } from '../../app/model/onnx/model-index.ts';
import { decodeModel } from '../../app/model/onnx/read-model.ts';
import { textToBinary } from '../../app/model/onnx/text-model.ts';
import { mapTensors } from '../../app/model/onnx/walk.ts';
import { encodeModel } from '../../app/model/onnx/write-model.ts';
import { inferShapes } from '../../app/model/shapes/infer.ts';
import { shapeTable } from '../../app/model/shapes/shape-table.ts';
import { parseShapeList } from '../../app/runtime/profiles/shape-flags.ts';
import { classifier, detector, quantisedEncoder } from '../../app/session/samples/models.ts';
import { modelGraph, modelSummary } from '../../app/session/view/model-graph.ts';
import { nodeDetails } from '../../app/session/view/node-details.ts';
import { STANDARD_OPERATORS } from '../../app/tasks/check/rules/standard-operators.ts';
import { explainLog } from '../../app/tasks/doctor/log/explain-log.ts';
import { parseTrtexecLine } from '../../app/tasks/export/trtexec-line.ts';
import { arbitraryModel } from '../testing/arbitrary-model.ts';
import { Dice, mutateBytes, mutateModel, mutateText } from './mutate.ts';

const seed = Number(process.env.FUZZ_SEED ?? 1);
const scale = Number(process.env.FUZZ_SCALE ?? 1);

/** `next` makes an input and `read` takes it. Some inputs must be accepted, or only the first check was ever reached. */
function fuzz(name, rounds, next, read) {
  test(`${name} survives damaged input`, { timeout: 300_000 * scale }, async () => {
    const dice = new Dice(seed);
    let accepted = 0;
    for (let round = 0; round < rounds * scale; round++) {
      if (round % 200 === 0) await setImmediate();
      const input = next(dice);
      try {
        read(input);
        accepted++;
      } catch (cause) {
        if (cause instanceof AppError || cause instanceof ExpressionError) continue;
        const shown = typeof input === 'string' ? JSON.stringify(input).slice(0, 400) : '';
        throw new Error(`Round ${round} of seed ${seed} ${shown}`, { cause });
      }
    }
    expect(accepted).toBeGreaterThan(rounds / 200);
  });
}

/** All that happens to a model between the file and the screen. None of it may refuse what was decoded. */
function show(model) {
  try {
    const index = indexModel(model);
    JSON.stringify([modelGraph(index, 1), modelSummary(index), shapeTable(1, index, inferShapes(index))]);
    for (const node of index.nodes) nodeDetails(index, node);
    findWeightFaults(model);
  } catch (cause) {
    throw new Error('A decoded model could not be shown', { cause });
  }
}

const networks = [classifier(), detector(), quantisedEncoder()];
const withoutWeights = (model) => mapTensors(model, ({ name, dtype }) => makeTensor(name, dtype, [1]));
const files = [...networks, ...fc.sample(arbitraryModel, { seed, numRuns: 12 })]
  .map(withoutWeights)
  .map(encodeModel);
const from =
  (...texts) =>
  (dice) =>
    mutateText(dice.pick(texts), dice);

fuzz(
  'the model reader',
  12_000,
  (dice) => mutateBytes(dice.pick(files), dice),
  (bytes) => show(decodeModel(bytes)),
);

fuzz(
  'shape inference',
  12_000,
  (dice) => mutateModel(dice.pick(networks), [...STANDARD_OPERATORS], dice),
  show,
);

fuzz(
  'the reader of text models',
  600,
  from(
    'ir_version: 8 graph { node { input: "x" op_type: "Elu" attribute { name: "alpha" f: 0.5 type: FLOAT } } initializer { dims: 2 data_type: 1 float_data: [1.5, 2] } }',
    '{"irVersion": "8", "graph": {"node": [{"input": ["x"], "opType": "Elu"}], "initializer": [{"dims": ["2"], "dataType": 1, "rawData": "AADAPwAAAEA="}]}}',
  ),
  (text) => show(decodeModel(textToBinary(text, text.startsWith('{') ? 'json' : 'text'))),
);

fuzz('the reader of shape flags', 20_000, from("image:1x3x224x224,'in:0':1×8,k:scalar"), (text) =>
  parseShapeList(text),
);

fuzz(
  'the reader of trtexec lines',
  10_000,
  from(
    'trtexec --onnx="a b.onnx" --profile=0 --minShapes=x:1x3 \\\n --maxShapes=x:4x3 --fp16 --memPoolSize=workspace:4G --builderOptimizationLevel=5',
  ),
  parseTrtexecLine,
);

fuzz(
  'the expression parser',
  20_000,
  from('[in1[0], attr.h * 2 - 1, size(1, floor_div(in0[0], 2), max(in0[0], 4 < 5))]'),
  parseShape,
);

fuzz(
  'the reader of declarations',
  10_000,
  from(
    '{ "schemaVersion": 1, "ops": [{ "op": "Pool", "outputs": [{ "dtype": "float32", "shape": ["in1[0]", "ceil_div(attr.h, 2)"] }] }] }',
  ),
  (text) => validateDeclarations(parseJson(Buffer.from(text), 'ops.json', 'invalid'), 'ops.json'),
);

fuzz(
  "the doctor's log reader",
  3000,
  from(
    "importer.cpp:612:12: error: 'class nvinfer1::IShuffleLayer' has no member named 'setZeroIsPlaceholder'",
    'ImportError: libnvinfer.so.10: cannot open shared object file: No such file or directory',
    "nvcc fatal   : Unsupported gpu architecture 'compute_35'\nroi.cu(5): fatal error C1083: Cannot open include file: 'THC/THC.h'",
  ),
  (text) => explainLog(text, () => []),
);
