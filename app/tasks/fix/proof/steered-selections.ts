/**
 * A selection deep in a region may select nothing, or everything, whatever the region is given. The proof then steers
 * its mask, in both models alike. It also makes sure that a suppression had something to suppress.
 */
import { dataTypeCode, elementCount } from '../../../model/onnx/data-type.ts';
import { makeNode, makeTensor, tensorInfo } from '../../../model/onnx/make.ts';
import type { Model, Node, Tensor } from '../../../model/onnx/model.ts';
import { operatorKey } from '../../../model/onnx/operator-key.ts';
import { mapScopes } from '../../../model/onnx/walk.ts';
import { fixedShape } from '../../../model/shapes/types/inferred-type.ts';
import type { Evidence } from './evidence.ts';
import type { ModelPair } from './model-pair.ts';

/** What an element becomes, by its position modulo 3 and then by its own value. */
const TABLES = {
  own: [0, 1, 0, 1, 0, 1],
  mixed: [1, 1, 1, 1, 0, 0],
  none: [0, 0, 0, 0, 0, 0],
  all: [1, 1, 1, 1, 1, 1],
};

const COSTLY_ELEMENTS = 2 ** 27;

type Way = keyof typeof TABLES;

const tableOf = (mask: string) => `${mask}~steering`;

export class Steering {
  /** The masks that both models compute within the regions, in their order. */
  private readonly masks: readonly string[];
  private refusals = 0;

  constructor(
    private readonly pair: ModelPair,
    private readonly evidence: readonly Evidence[],
    inputs: ReadonlySet<string>,
  ) {
    const names = evidence.flatMap(({ conditions }) =>
      conditions.flatMap(({ side, node, name }) => (side === pair.before && node.op !== 'If' ? name : [])),
    );
    const isSteerable = (name: string) =>
      !inputs.has(name) &&
      pair.padded.has(name) &&
      !!pair.after.producer(name) &&
      !!pair.before.typeOf(name).shape;
    this.masks = [...new Set(names)].filter(isSteerable);
  }

  /** The piece, with one more input for each mask. */
  steered(piece: Model): Model {
    const { graph } = piece;
    const nodes = graph.nodes.flatMap((node) => {
      const masks = node.outputs.filter((name) => this.masks.includes(name));
      const outputs = node.outputs.map((name) => (masks.includes(name) ? `${name}~own` : name));
      return masks.length ? [{ ...node, outputs }, ...masks.flatMap((mask) => this.steer(mask))] : node;
    });
    const tables = this.masks.map((mask) => tensorInfo(tableOf(mask), 'int64', [6]));
    return { ...piece, graph: { ...graph, nodes, inputs: [...graph.inputs, ...tables] } };
  }

  /** The feed with every mask left alone, or steered as `wayOf` says. */
  feed(feed: readonly Tensor[], wayOf: (at: number) => Way = () => 'own'): Tensor[] {
    return [
      ...feed,
      ...this.masks.map((mask, at) => makeTensor(tableOf(mask), 'int64', [6], TABLES[wayOf(at)])),
    ];
  }

  /** Made one at a time: the later ones only while some mask or If has not been seen both ways. */
  *feeds(base: readonly Tensor[]): Generator<Tensor[]> {
    if (this.masks.length === 0) return;
    const unseen = () =>
      this.evidence.flatMap(({ conditions }) => conditions.filter(({ seen }) => seen.size < 2));
    yield this.feed(base, () => 'mixed');
    for (const [own, mask] of this.masks.entries()) {
      if (unseen().some(({ name }) => name === mask))
        yield this.feed(base, (at) => (at === own ? 'mixed' : 'all'));
    }
    const refusals = this.refusals;
    for (const { conditions } of this.evidence) {
      let own = -1;
      for (const { node, name, seen } of conditions) {
        // An If asks whether the last selection before it found anything.
        if (node.op !== 'If') own = this.masks.indexOf(name);
        else if (seen.size < 2 && own >= 0) yield this.feed(base, (at) => (at === own ? 'none' : 'mixed'));
      }
    }
    if (this.refusals > refusals) for (const each of this.evidence) each.excuseEmptyBranches();
  }

  /** With the heads of a full-sized detector in it, one run takes many seconds. */
  get isCostly(): boolean {
    const sizes = [...this.pair.padded].map((name) =>
      elementCount(fixedShape(this.pair.after.typeOf(name)) ?? []),
    );
    return sizes.reduce((total, size) => total + size, 0) > COSTLY_ELEMENTS;
  }

  /** The old model did not run on the last feed. */
  noteRefusal(): void {
    this.refusals++;
  }

  /** Padding lies at the end of each axis, so an element has the same position in both models. */
  private steer(mask: string): Node[] {
    const { dtype, shape } = this.pair.before.typeOf(mask);
    const nodes: Node[] = [];
    const add = (op: string, inputs: string[], attributes = {}) => {
      nodes.push(makeNode(op, inputs, [`${mask}~${nodes.length}`], attributes));
      return nodes.at(-1)!.outputs[0]!;
    };
    const integer = (value: number) => add('Constant', [], { value: makeTensor('', 'int64', [], value) });
    const flags = add('Cast', [`${mask}~own`], { to: dataTypeCode('bool') });
    const ones = add('Expand', [integer(1), add('Shape', [flags])]);
    const position = shape!.reduce<string>(
      (sum, _, axis) => add('Add', [sum, add('CumSum', [ones, integer(axis)])]),
      integer(0),
    );
    const row = add('Mul', [add('Mod', [position, integer(3)]), integer(2)]);
    const found = add('Gather', [
      tableOf(mask),
      add('Add', [row, add('Cast', [flags], { to: dataTypeCode('int64') })]),
    ]);
    return [...nodes, makeNode('Cast', [found], [mask], { to: dataTypeCode(dtype!) })];
  }
}

/** No overlap is larger than 1. Inputs on which this model agrees with the old one show nothing of the suppression. */
export function withoutSuppression(model: Model): Model {
  return mapScopes(model, (scope) => ({
    ...scope,
    nodes: scope.nodes.flatMap((node) => {
      if (operatorKey(node) !== 'NonMaxSuppression') return node;
      const [boxes, scores, most = '', , ...rest] = node.inputs;
      const threshold = `${node.outputs[0]}~threshold`;
      return [
        makeNode('Constant', [], [threshold], { value: makeTensor('', 'float32', [1], 1) }),
        { ...node, inputs: [boxes!, scores!, most, threshold, ...rest] },
      ];
    }),
  }));
}
