import type { LayersRequest } from '../library/parse.ts';
import * as buildRequests from './build-requests.ts';
import type { WorkerContext } from './context.ts';
import { createBuilder } from './create-builder.ts';
import * as engineRequests from './engine-requests.ts';
import { createParser, parseModel } from './parse-model.ts';
import { prepareCustomOps } from './plugin-requests.ts';

/**
 * Everything that a worker can be asked. Parameters and results are JSON, except that a field at their top
 * may be a `Uint8Array` or a list of them.
 */
export const requests = {
  createBuilder(_: Record<string, never>, context: WorkerContext) {
    createBuilder(context);
    return null;
  },

  parse(request: LayersRequest, context: WorkerContext) {
    const { parser, result } = parseModel(request, context);
    return { ...result, layerOutputsJson: parser.getLayerOutputsAsJson(request.layerKeys ?? []) };
  },

  /** A look-up by name among the built-in importers. True proves nothing about a given node. */
  supportsOperators({ ops }: { ops: readonly string[] }, context: WorkerContext) {
    const parser = createParser(context);
    return ops.map((op) => parser.supportsOperator(op));
  },

  /** Needs no builder, and so no GPU. */
  plugins: (_: Record<string, never>, context: WorkerContext) => prepareCustomOps(context),
  ...buildRequests,
  ...engineRequests,
};

export type WorkerRequests = typeof requests;
