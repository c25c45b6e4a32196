/** Seeded damage to bytes, text and models. */
import { KNOWN_DATA_TYPES } from '../../app/model/onnx/data-type.ts';
import { makeAttribute, makeTensor, tensorInfo } from '../../app/model/onnx/make.ts';
import type { Model, Node } from '../../app/model/onnx/model.ts';
import { mapScopes } from '../../app/model/onnx/walk.ts';

export class Dice {
  constructor(private state: number) {}

  /** From 0 up to, but not including, `bound`. A 32-bit linear congruential step; its high bits are used. */
  below(bound: number): number {
    this.state = (Math.imul(this.state, 1664525) + 1013904223) >>> 0;
    return Math.floor((this.state / 2 ** 32) * bound);
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)]!;
  }

  several<T>(most: number, make: () => T): T[] {
    return Array.from({ length: this.below(most + 1) }, make);
  }
}

function splice<T>(items: T[], dice: Dice, insertions: readonly (readonly T[])[]): T[] {
  let result = items;
  for (let changes = 1 + dice.below(4); changes > 0; changes--) {
    const [at, from] = [dice.below(result.length + 1), dice.below(result.length + 1)];
    const inserted = dice.pick([
      [],
      dice.pick(insertions),
      dice.pick(insertions),
      result.slice(from, from + dice.below(40)),
    ]);
    const removed = dice.pick([0, 1, inserted.length, inserted.length, dice.below(20)]);
    result = [...result.slice(0, at), ...inserted, ...result.slice(at + removed)];
  }
  return dice.below(20) === 0 ? result.slice(0, dice.below(result.length)) : result;
}

export function mutateBytes(bytes: Uint8Array, dice: Dice): Uint8Array {
  const hugeVarint = [...Array<number>(dice.below(10)).fill(0xff), 1];
  return Uint8Array.from(
    splice([...bytes], dice, [[0], [0x7f], [0x80], [dice.below(256)], [dice.below(256)], hugeVarint]),
  );
}

const FRAGMENTS = [
  ...'()[]{}<>,:;.=-+*"\'\\`$#x×0 \t\r\n\0\ufeff'.split(''),
  ...'-1 1e999 99999999999999999999 null __proto__ constructor \x1b[31m \ud800'.split(' '),
  ...['(', '[', '"', ' ', 'a', '1x', '::'].map((text) => text.repeat(3000)),
].map((text) => text.split(''));

export function mutateText(text: string, dice: Dice): string {
  return splice(text.split(''), dice, FRAGMENTS).join('');
}

const NUMBERS = [0, 1, 1, 2, 2, 3, 4, -1, -1, -2, 7, -9, 2 ** 31, 2 ** 62, -(2 ** 62)];
const ATTRIBUTES =
  `axis axes perm keepdims pads strides dilations kernel_shape group to split blocksize num_outputs k
  hidden_size ceil_mode batch_dims starts ends shape output_shape num_heads transA equation auto_pad`.split(
    /\s+/,
  );

/** Still a well-formed file, but with operators, inputs, attributes and constants that make no sense together. */
export function mutateModel(model: Model, operators: readonly string[], dice: Dice): Model {
  const number = () => dice.pick(NUMBERS);
  const constants = ['k0', 'k1', 'k2', 'k3'].map((name) => {
    const values = dice.several(4, number);
    return makeTensor(
      name,
      dice.pick(['int64', 'int64', 'float32']),
      values.length === 1 ? [] : [values.length],
      values,
    );
  });
  const inputs = ['i0', 'i1'].map((name) => {
    const shape = dice.several(5, () => dice.pick([0, 1, 2, 3, 2 ** 40, 'n', 'm', null]));
    return tensorInfo(name, dice.pick(KNOWN_DATA_TYPES), dice.below(8) ? shape : null);
  });
  const added = [...constants, ...inputs].map(({ name }) => name);
  const changed = mapScopes(model, (scope) => {
    const names = ['', ...added, ...added, ...scope.nodes.flatMap(({ outputs }) => outputs)];
    const attribute = () =>
      makeAttribute(
        dice.pick(ATTRIBUTES),
        dice.pick([number(), dice.several(4, number), 'SAME_UPPER', 'ij,j->i']),
      );
    const change = (node: Node): Node => ({
      ...node,
      op: dice.pick(operators),
      inputs: [...node.inputs.slice(0, dice.below(2)), ...dice.several(3, () => dice.pick(names))],
      outputs: dice.below(8) ? node.outputs : dice.several(3, () => dice.pick(names)),
      attributes: [...node.attributes, ...dice.several(3, attribute)],
    });
    return { ...scope, nodes: scope.nodes.map((node) => (dice.below(4) ? node : change(node))) };
  });
  const { graph } = changed;
  return {
    ...changed,
    graph: {
      ...graph,
      inputs: [...graph.inputs, ...inputs],
      initializers: [...graph.initializers, ...constants],
    },
  };
}
