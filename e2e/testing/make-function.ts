import { makeModel } from '../../app/model/onnx/make.ts';
import type { LocalFunction } from '../../app/model/onnx/model.ts';

/** Imports the opsets that a model of the same nodes would. */
export function makeFunction(
  parts: Pick<LocalFunction, 'name' | 'domain'> & Partial<LocalFunction>,
): LocalFunction {
  const empty = {
    inputs: [],
    outputs: [],
    attributeNames: [],
    attributeDefaults: [],
    nodes: [],
    valueInfo: [],
  };
  return { ...empty, opsets: makeModel({ nodes: parts.nodes ?? [] }).opsets, ...parts };
}
