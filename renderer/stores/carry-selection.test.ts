import { expect, test } from 'vitest';
import { makeModel, makeNode, tensorInfo } from '../../app/model/onnx/make.ts';
import { indexModel } from '../../app/model/onnx/model-index.ts';
import { modelGraph } from '../../app/session/view/model-graph.ts';
import { carrySelection } from './carry-selection.ts';
import { makeModelView } from './model-view.ts';

/** A line of nodes, each given as `name>output`. */
function line(...steps) {
  let last = 'x';
  const nodes = steps.map((step) => {
    const [name, output] = step.split('>');
    return makeNode('Relu', [last], [(last = output)], {}, { name });
  });
  const model = makeModel({ nodes, inputs: [tensorInfo('x', 'float32', [1])] });
  return makeModelView({}, modelGraph(indexModel(model), 1));
}

const before = line('a>p', 'b>q', 'c>r');
const node = (id) => ({ kind: 'node', id });

test.each([
  ['itself, wherever it now stands', line('new>o', 'a>p', 'b>q', 'c>r'), node(2)],
  ['the node that writes its output', line('a>p', 'cast>o', 'plain>q', 'c>r'), node(2)],
  ['the node that writes the output of its reader', line('a>p', 'fused>r'), node(1)],
  ['nothing', line('a>p'), null],
])('a selected node becomes %s', (_, after, expected) => {
  expect(carrySelection(node(1), before, after)).toEqual(expected);
});

test('a group keeps the nodes that are left', () => {
  const group = { kind: 'group', title: 'Two', nodes: [1, 2] };
  expect(carrySelection(group, before, line('a>p', 'c>r'))).toEqual({ ...group, nodes: [1] });
  expect(carrySelection(group, before, line('a>p'))).toBeNull();
});
