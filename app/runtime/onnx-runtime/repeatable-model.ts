/** Takes out of a reference run what would differ between two runs, or two machines, of the same model. */
import { GraphEditor } from '../../model/edit/graph-editor.ts';
import { op, scalar, type Value } from '../../model/edit/value.ts';
import { findAttribute, floatAttribute, intAttribute } from '../../model/onnx/attributes.ts';
import { dataTypeCode } from '../../model/onnx/data-type.ts';
import { float, makeAttribute } from '../../model/onnx/make.ts';
import type { Model, Node } from '../../model/onnx/model.ts';
import { forOperator, inMicrosoftDomain, operatorKey } from '../../model/onnx/operator-key.ts';
import { drawsRandomNumbers } from '../../model/onnx/random-operators.ts';
import { mapScopes } from '../../model/onnx/walk.ts';
import { seededRandom } from '../data/seeded-inputs.ts';

export function repeatable(model: Model): Model {
  return withSeeds(withUnsignedWeights(withFullAccuracy(withOneWindowKernel(model))));
}

/** Whether the node lets ONNX Runtime round its input to a narrower type, on those CPUs where that is faster. */
export function mayLowerAccuracy(node: Node): boolean {
  return operatorKey(node) === 'com.microsoft.MatMulNBits' && (intAttribute(node, 'accuracy_level') ?? 0) > 1;
}

function withFullAccuracy(model: Model): Model {
  const accurate = (node: Node): Node =>
    mayLowerAccuracy(node)
      ? { ...node, attributes: node.attributes.filter(({ name }) => name !== 'accuracy_level') }
      : node;
  return mapScopes(model, (scope) => ({ ...scope, nodes: scope.nodes.map(accurate) }));
}

/** So large that it changes no score. */
const IDLE_SOFTCAP = 1e9;

/**
 * With a window, ONNX Runtime's two kernels for GroupQueryAttention give different numbers for padding tokens, which
 * mean nothing. A soft cap selects the one that every release has.
 */
function withOneWindowKernel(model: Model): Model {
  const capped = (node: Node): Node => {
    const hasWindow =
      node.op === 'GroupQueryAttention' && (intAttribute(node, 'local_window_size') ?? -1) > 0;
    if (!hasWindow || floatAttribute(node, 'softcap')) return node;
    const others = node.attributes.filter(({ name }) => name !== 'softcap');
    return { ...node, attributes: [...others, makeAttribute('softcap', float(IDLE_SOFTCAP))] };
  };
  return mapScopes(model, (scope) => ({ ...scope, nodes: scope.nodes.map(capped) }));
}

/** Seeds each random node by its output's name, which no fix changes, so that both models draw the same numbers. */
function withSeeds(model: Model): Model {
  const seeded = (node: Node): Node => {
    if (!drawsRandomNumbers(node) || findAttribute(node, 'seed')) return node;
    const seed = Math.floor(seededRandom(1, node.outputs[0] ?? '')() * 2 ** 20);
    return {
      ...node,
      attributes: [...node.attributes, makeAttribute('seed', node.op === 'Dropout' ? seed : float(seed))],
    };
  };
  return mapScopes(model, (scope) => ({ ...scope, nodes: scope.nodes.map(seeded) }));
}

/** Where each integer product has its weights and their zero point. */
const WEIGHT_INPUTS: Readonly<Record<string, readonly [weights: number, zeroPoint: number]>> = {
  MatMulInteger: [1, 3],
  ConvInteger: [1, 3],
  QLinearMatMul: [3, 5],
  QLinearConv: [3, 5],
  ...inMicrosoftDomain({
    QGemm: [3, 5],
    QLinearConv: [3, 5],
    DynamicQuantizeMatMul: [1, 3],
    MatMulIntegerToFloat: [1, 5],
  } as const),
};

/**
 * On x86 without VNNI, ONNX Runtime multiplies UINT8 by INT8 with an instruction that saturates at 16 bits. Its
 * UINT8 by UINT8 product is exact everywhere, and adding 128 to weights and zero point alike changes no result.
 */
function withUnsignedWeights(model: Model): Model {
  const edit = new GraphEditor(model);
  const unsigned = (signed: Value) =>
    op('Cast', [signed], { to: dataTypeCode('int32') }, 'int32')
      .add(128)
      .cast('uint8');
  for (const entry of edit.index.nodes) {
    const [weights, zeroPoint] = forOperator(WEIGHT_INPUTS, entry.node) ?? [];
    if (weights === undefined || zeroPoint === undefined) continue;
    edit.attempt(() => {
      const site = edit.site(entry);
      if (site.input(0).dtype === 'int8' || site.input(weights).dtype !== 'int8') return;
      const inputs = [...site.inputs];
      inputs[weights] = unsigned(site.input(weights));
      inputs[zeroPoint] = unsigned(inputs[zeroPoint] ?? scalar('int8', 0));
      edit.replace(entry, site.copy([...inputs]));
    });
  }
  return edit.changeCount ? edit.finish().model : model;
}

/**
 * On the CPU, ONNX Runtime computes most FP16 operators in FP32 and drops the casts between them, which would hide
 * every overflow. Two Identity nodes in a row stay FP16, and so make it round each result as a GPU does.
 */
export function withHalfRounding(model: Model): Model {
  const edit = new GraphEditor(model);
  const rounded = (value: Value) =>
    value.dtype === 'float16' ? value.map('Identity').map('Identity') : value;
  for (const entry of edit.index.nodes) {
    if (entry.bodies.length || !entry.outputs.some((id) => edit.typeOf(id).dtype === 'float16')) continue;
    edit.attempt(() => edit.replace(entry, edit.site(entry).copy().map(rounded)));
  }
  return edit.changeCount ? edit.finish().model : model;
}
