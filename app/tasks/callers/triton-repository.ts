/** A model repository for the TensorRT backend of Triton Inference Server. */
import { cppString } from '../../base/cpp-string.ts';
import { AppError } from '../../base/errors.ts';
import type { DataType } from '../../model/onnx/data-type.ts';
import type { Caller } from './contract.ts';
import { plainName, releaseOf, stemOf, type EngineInterface, type Port } from './engine-interface.ts';

const TYPES: Partial<Record<DataType, string>> = {
  bool: 'TYPE_BOOL',
  uint8: 'TYPE_UINT8',
  int8: 'TYPE_INT8',
  int32: 'TYPE_INT32',
  int64: 'TYPE_INT64',
  float16: 'TYPE_FP16',
  bfloat16: 'TYPE_BF16',
  float32: 'TYPE_FP32',
};

export function tritonRepository(engine: EngineInterface, engineName: string): Caller {
  const model = plainName(engineName.replace(/\.[^.]*$/, ''));
  const plan = `${model}/1/model.plan`;
  const batch = largestBatch(engine);
  const config = [
    `name: "${model}"`,
    'platform: "tensorrt_plan"',
    `max_batch_size: ${batch}`,
    ...engine.inputs.map((port) => portBlock('input', port, batch > 0)),
    ...engine.outputs.map((port) => portBlock('output', port, batch > 0)),
    // Triton uses only the first profile unless it is told of the others.
    `instance_group {\n  kind: KIND_GPU\n  profile: [${engine.profiles.map((_, at) => `"${at}"`).join(', ')}]\n}`,
    ...(batch > 0 ? ['dynamic_batching {}'] : []),
  ];
  const notes = notesOn(engine, plan);
  const readme = ['# Serving the engine with Triton', `\`\`\`sh\n${serverCommand(engine)}\n\`\`\``, ...notes];
  return {
    files: [
      { name: `${model}/config.pbtxt`, text: `${config.join('\n')}\n` },
      { name: 'README.md', text: `${readme.join('\n\n')}\n` },
    ],
    notes,
    engineCopy: engine.isRtx ? undefined : plan,
  };
}

/**
 * Triton joins requests along the first axis. That is safe only where every input and output starts with one
 * dimension that is named as a batch, and where the engine takes every batch up to the largest. Otherwise this is 0.
 */
function largestBatch({ inputs, outputs, profiles, lengthInputs }: EngineInterface): number {
  const name = inputs[0]?.shape[0];
  if (typeof name !== 'string' || !/batch/i.test(name) || lengthInputs.length) return 0;
  if ([...inputs, ...outputs].some(({ shape, isShapeTensor }) => isShapeTensor || shape[0] !== name))
    return 0;
  const ranges = profiles.map(([range]) => range!);
  const isUniform = ranges.every(({ min, max }) => min[0]! <= 1 && max[0] === ranges[0]!.max[0]);
  return isUniform ? ranges[0]!.max[0]! : 0;
}

function portBlock(side: string, { name, dtype, shape, isShapeTensor }: Port, isBatched: boolean): string {
  const refuse = (fault: string) =>
    new AppError('no-caller', `Triton cannot serve this engine: ${name} ${fault}.`);
  if (!TYPES[dtype]) throw refuse(`holds ${dtype}, and Triton has no such type`);
  if (shape.length === 0) throw refuse('is a scalar. Give it the shape [1] in the model');
  const dims = shape.slice(isBatched ? 1 : 0).map((dim) => (typeof dim === 'number' ? dim : -1));
  const fields = [
    // Protobuf's text format has the escapes of C++.
    `name: ${cppString(name)}`,
    `data_type: ${TYPES[dtype]}`,
    ...(dims.length ? [`dims: [${dims.join(', ')}]`] : ['dims: [1]', 'reshape { shape: [] }']),
    ...(isShapeTensor ? ['is_shape_tensor: true'] : []),
  ];
  return `${side} {\n${fields.map((field) => `  ${field}\n`).join('')}}`;
}

function serverCommand({ plugins, holdsCode }: EngineInterface): string {
  const libraries = plugins.map((name) => `/path/to/${plainName(name)}`).join(';');
  return [
    'tritonserver --model-repository=.',
    ...(plugins.length ? [`--backend-config='tensorrt,plugins=${libraries}'`] : []),
    ...(holdsCode ? ['--backend-config=tensorrt,version-compatible=true'] : []),
  ].join(' \\\n  ');
}

function notesOn(engine: EngineInterface, plan: string): string[] {
  return [
    engine.isRtx
      ? `Triton cannot load an engine of TensorRT-RTX, so the engine was not copied. Build it again with the TensorRT of your Triton release, and save it as ${plan}.`
      : `Use a release of Triton that holds ${releaseOf(engine)}${engine.holdsCode ? ' or a later one of that major version' : ''}.`,
    ...engine.plugins.map(
      (name) =>
        `Triton only opens ${plainName(name)}, so that library must register its plugins itself (REGISTER_TENSORRT_PLUGIN). If it does not, build a version-compatible engine, which holds its plugins.`,
    ),
    ...engine.lengthInputs.map(
      ({ input, output }) =>
        `The client must send two requests. The first reads ${stemOf(engine, output)}, and the second gives ${stemOf(engine, input)} that length.`,
    ),
    ...engine.paddedOutputs.map(
      ({ output, axis, count }) =>
        `The client must cut ${stemOf(engine, output)} along axis ${axis} to the count in ${stemOf(engine, count)}.`,
    ),
  ];
}
