/** What differs between two paired nodes. */
import { isDeepStrictEqual } from 'node:util';
import type { ModelMatch } from '../../model/match/match-models.ts';
import { pairsInOrder, UNPAIRED } from '../../model/match/pairing.ts';
import { attributeText, tensorText } from '../../model/onnx/attribute-text.ts';
import { constantOf } from '../../model/onnx/constants.ts';
import { NO_TENSOR, type NodeEntry, type TensorId } from '../../model/onnx/model-index.ts';
import type { Attribute, SparseTensor, Tensor } from '../../model/onnx/model.ts';
import { operatorKey } from '../../model/onnx/operator-key.ts';
import { typeText } from '../../model/onnx/value-text.ts';
import { holdsGraphs } from '../../model/onnx/walk.ts';
import { inferShapes } from '../../model/shapes/infer.ts';
import type { Aspect, Detail } from './contract.ts';
import type { WeightComparer } from './weight-comparer.ts';

const detail = (aspect: Aspect, text: string): Detail => ({ aspect, text });

export class NodeComparer {
  /** For each model, the constants that were compared where a node reads them. */
  readonly comparedConstants = [new Set<TensorId>(), new Set<TensorId>()] as const;
  private readonly types;

  constructor(
    private readonly match: ModelMatch,
    private readonly weights: WeightComparer,
  ) {
    this.types = match.sides.map(({ index }) => inferShapes(index).types);
  }

  async compare(before: NodeEntry, after: NodeEntry): Promise<Detail[]> {
    const details: Detail[] = [];
    const [from, to] = [operatorKey(before.node), operatorKey(after.node)];
    const sameOperator =
      before.callee === null ? from === to : this.match.scopes.forward[before.callee] === after.callee;
    if (!sameOperator) details.push(detail('operator', `The operator changed from ${from} to ${to}.`));
    if (before.node.attributes !== after.node.attributes)
      details.push(...(await this.compareAttributes(before.node.attributes, after.node.attributes)));
    for (let port = 0; port < Math.max(before.inputs.length, after.inputs.length); port++) {
      const [a, b] = [before.inputs[port] ?? NO_TENSOR, after.inputs[port] ?? NO_TENSOR];
      const found = await this.compareSources(a, b, `Input ${port}`);
      if (found) details.push(found);
    }
    for (let port = 0; port < Math.max(before.outputs.length, after.outputs.length); port++) {
      const [a, b] = [before.outputs[port] ?? NO_TENSOR, after.outputs[port] ?? NO_TENSOR];
      const [old, now] = [this.types[0]![a]?.dtype, this.types[1]![b]?.dtype];
      const subject = before.outputs.length > 1 || port > 0 ? `Output ${port}` : 'The output';
      if ((a === NO_TENSOR) !== (b === NO_TENSOR))
        details.push(detail('connection', `${subject} is ${a === NO_TENSOR ? 'new' : 'gone'}.`));
      else if (old && now && old !== now)
        details.push(detail('type', `${subject} changed from ${old} to ${now}.`));
    }
    return details;
  }

  async compareAttributes(before: readonly Attribute[], after: readonly Attribute[]): Promise<Detail[]> {
    const texts: string[] = [];
    const partners = new Map(pairsInOrder(before, after, ({ name }) => name));
    for (const old of before) {
      const now = partners.get(old);
      const change = now
        ? await this.compareValues(old, now)
        : `is no longer set; it was ${attributeText(old)}`;
      if (change) texts.push(`The attribute ${old.name} ${change}.`);
    }
    for (const now of after.filter(({ name }) => !before.some((old) => old.name === name)))
      texts.push(`The attribute ${now.name} is now set, to ${attributeText(now)}.`);
    return texts.map((text) => detail('attribute', text));
  }

  /** What two paired nodes read at one port, or what two paired outputs give. */
  async compareSources(a: TensorId, b: TensorId, subject: string): Promise<Detail | null> {
    const { sides, tensors, nodes } = this.match;
    const [first, second] = sides;
    const [old, now] = [first.index.tensors[a], second.index.tensors[b]];
    if (!old && !now) return null;
    if (!old) return detail('connection', `${subject} is new, and reads ${this.sourceText(b, 1)}.`);
    if (!now) return detail('connection', `${subject} is gone; it read ${this.sourceText(a, 0)}.`);
    const [oldRoot, newRoot] = [first.root(a), second.root(b)];
    // Paired carriers report what they carry themselves.
    if (oldRoot !== a && newRoot !== b && nodes.forward[old.producer!] === now.producer) return null;
    const [wasConstant, isConstant] = [first.isConstant(oldRoot), second.isConstant(newRoot)];
    if (wasConstant && isConstant) {
      const change = await this.compareConstants(oldRoot, newRoot);
      return change
        ? detail('weight', `${subject} (${first.index.tensors[oldRoot]!.name}) ${change}.`)
        : null;
    }
    if (wasConstant) return detail('connection', `${subject} was a constant, and now reads ${now.name}.`);
    if (isConstant) return detail('connection', `${subject} read ${old.name}, and is now a constant.`);
    // Where a node is put in or taken out before this one, that node is the change.
    const stays = (from: TensorId, to: TensorId) => tensors.forward[from] === to;
    const [oldWriter, newWriter] = [
      first.index.tensors[oldRoot]!.producer,
      second.index.tensors[newRoot]!.producer,
    ];
    const bothKnown =
      (oldWriter === null ? tensors.forward[oldRoot] : nodes.forward[oldWriter]) !== UNPAIRED &&
      (newWriter === null ? tensors.backward[newRoot] : nodes.backward[newWriter]) !== UNPAIRED;
    const samePort =
      oldWriter !== null &&
      nodes.forward[oldWriter] === newWriter &&
      first.index.nodes[oldWriter]!.outputs.indexOf(oldRoot) ===
        second.index.nodes[newWriter]!.outputs.indexOf(newRoot);
    if (!bothKnown || samePort || stays(oldRoot, newRoot)) return null;
    return detail('connection', `${subject} reads ${now.name} in place of ${old.name}.`);
  }

  private sourceText(id: TensorId, side: 0 | 1): string {
    const { index } = this.match.sides[side];
    const value = constantOf(index, id);
    return value ? `the constant ${tensorText(value)}` : index.tensors[id]!.name;
  }

  async compareConstants(a: TensorId, b: TensorId): Promise<string | null> {
    this.comparedConstants[0].add(a);
    this.comparedConstants[1].add(b);
    const [before, after] = [a, b].map((id, side) => {
      const { index } = this.match.sides[side]!;
      const { producer, sparseInitializer } = index.tensors[id]!;
      const value = constantOf(index, id);
      if (value) return { name: '', type: 'tensor', value } as const;
      if (sparseInitializer) return { name: '', type: 'sparseTensor', value: sparseInitializer } as const;
      return index.nodes[producer!]!.node.attributes[0];
    });
    return before && after ? this.compareValues(before, after) : null;
  }

  private async compareValues(before: Attribute, after: Attribute): Promise<string | null> {
    if (holdsGraphs(before) && holdsGraphs(after)) return null;
    const [old, now] = [tensorsOf(before), tensorsOf(after)];
    if (
      before.type === after.type &&
      old &&
      old.length === now?.length &&
      isDeepStrictEqual(sparseShapes(before), sparseShapes(after))
    ) {
      for (const [at, tensor] of old.entries()) {
        const change = await this.weights.compare(tensor, now[at]!);
        if (change) return change;
      }
      return null;
    }
    if (before.type === after.type && isDeepStrictEqual(plainValues(before), plainValues(after))) return null;
    const [from, to] = [attributeText(before), attributeText(after)];
    return from === to ? 'holds other values' : `changed from ${from} to ${to}`;
  }
}

/** Without what differs only in how it is held, such as a Buffer and a Uint8Array. */
function plainValues({ type, value }: Attribute): unknown {
  if (type === 'type' || type === 'types') return [value].flat().map(typeText);
  return type === 'string' || type === 'strings' ? [value].flat().map((bytes) => bytes.join()) : value;
}

function sparseOf({ type, value }: Attribute): readonly SparseTensor[] | null {
  return type === 'sparseTensor' ? [value] : type === 'sparseTensors' ? value : null;
}

function sparseShapes(attribute: Attribute) {
  return sparseOf(attribute)?.map(({ dims }) => dims);
}

function tensorsOf(attribute: Attribute): readonly Tensor[] | null {
  if (attribute.type === 'tensor') return [attribute.value];
  if (attribute.type === 'tensors') return attribute.value;
  return sparseOf(attribute)?.flatMap(({ values, indices }) => [values, indices]) ?? null;
}
