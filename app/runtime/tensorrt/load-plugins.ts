import { AppError } from '../../base/errors.ts';
import { opsetVersion } from '../../model/onnx/attributes.ts';
import type { Model } from '../../model/onnx/model.ts';
import { mapScopes } from '../../model/onnx/walk.ts';
import { describeCrash } from './library/outcome.ts';
import { allCreators, type Plugins } from './plugins/plugins.ts';
import { roiPluginNode } from './plugins/roi-nodes.ts';
import type { TensorRTWorker } from './worker-client.ts';
import { LOADING_STAGE } from './worker/plugin-requests.ts';

/** A large library has a CUDA image to unpack, but one that takes longer than this is stuck. */
const LOAD_HANG_MS = 60_000;

/**
 * Loads the libraries of the worker's toolchain, if it has not yet. One that cannot be loaded has a `fault`.
 * One that crashes throws `plugin-crashed`, since no worker could get past it.
 */
export async function loadPlugins(worker: TensorRTWorker, signal?: AbortSignal): Promise<Plugins> {
  const { value, crash, log } = await worker.request('plugins', {}, { signal, hangMs: LOAD_HANG_MS });
  if (!crash) return value;
  const culprit = crash.stage.startsWith(LOADING_STAGE)
    ? `The plugin library ${crash.stage.slice(LOADING_STAGE.length)}`
    : "TensorRT's plugin registry";
  const lastWords = log.slice(-3).map((line) => line.message);
  throw new AppError('plugin-crashed', [
    `${culprit} ${describeCrash(crash)} while it was being loaded.`,
    ...lastWords,
  ]);
}

/**
 * The model to hand to the parser: where the shipped RoI plugins are loaded, the nodes that they serve call them.
 * Each node keeps its place, name, inputs and outputs. A node that has a plugin of its own name keeps that.
 */
export function modelForPlugins(model: Model, plugins: Plugins): Model {
  const names = new Set(allCreators(plugins).map((creator) => creator.name));
  if (plugins.libraries.every((library) => library.creators.length === 0)) return model;
  const opset = opsetVersion(model) ?? 0;
  return mapScopes(model, (scope) => {
    const nodes = scope.nodes.map((node) => {
      const served = roiPluginNode(node, opset);
      const hasOwnPlugin = node.op.startsWith('MMCV') && names.has(node.op);
      return served && names.has(served.op) && !hasOwnPlugin ? served : node;
    });
    return nodes.every((node, position) => node === scope.nodes[position]) ? scope : { ...scope, nodes };
  });
}
