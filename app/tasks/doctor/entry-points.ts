import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { makeModel, makeNode, makeTensor, tensorInfo } from '../../model/onnx/make.ts';
import { encodeModel } from '../../model/onnx/write-model.ts';
import type { ParseRequest } from '../../runtime/tensorrt/library/parse.ts';
import type { TensorRTWorker } from '../../runtime/tensorrt/worker-client.ts';
import type { EntryPoint } from './contract.ts';

/** Hands a small model to the parser in every way that this release has, since programs differ in which they use. */
export async function tryEntryPoints(worker: TensorRTWorker, signal?: AbortSignal): Promise<EntryPoint[]> {
  const { capabilities } = await worker.ready(signal);
  const model = encodeModel(
    makeModel({
      inputs: [tensorInfo('x', 'float32', [2])],
      initializers: [makeTensor('bias', 'float32', [2], 1)],
      nodes: [makeNode('Add', ['x', 'bias'], ['y'])],
      outputs: [tensorInfo('y', 'float32')],
    }),
  );
  const optional = (['supportsModelV2', 'supportsModel', 'parseWithWeightDescriptors'] as const).filter(
    (method) => capabilities[method],
  );
  const requests: [string, Omit<ParseRequest, 'modelPath'>][] = [
    ['parse', { model, method: 'parse' }],
    ['parseFromFile', {}],
    ...optional.map((method): (typeof requests)[number] => [method, { model, method }]),
  ];
  if (capabilities.suppliedWeights)
    requests.push(['parseModelProto', { model, weights: [{ name: 'bias', zeros: 8 }] }]);

  const folder = await mkdtemp(join(tmpdir(), 'trtscope-doctor-'));
  try {
    const modelPath = join(folder, 'model.onnx');
    await writeFile(modelPath, model);
    const tried: EntryPoint[] = [];
    for (const [name, request] of requests) {
      const { value } = await worker.parse({ ...request, modelPath }, { signal });
      tried.push({ name, works: !!value?.parsed && value.outputs.length === 1 });
    }
    return tried;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
