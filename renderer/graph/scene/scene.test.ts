import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { makeGraph, makeModel, makeNode, makeTensor, tensorInfo } from '../../../app/model/onnx/make.ts';
import { indexModel } from '../../../app/model/onnx/model-index.ts';
import { inferShapes } from '../../../app/model/shapes/infer.ts';
import { modelGraph } from '../../../app/session/view/model-graph.ts';
import { transformerModel } from '../../../bench/viewer/made-models.ts';
import { makeFunction } from '../../../e2e/testing/make-function.ts';
import { layOut } from '../../layout/lay-out.ts';
import { cardOf } from './cards.ts';
import { edgeLabelsOf } from './edge-labels.ts';
import { emphasisOfSelection } from './emphasis.ts';
import { nameGroupsOf } from './name-groups.ts';
import { neighbourOf } from './neighbours.ts';
import { outlineOf } from './outline.ts';
import { buildScene } from './scene.ts';
import { fitText, textWidth } from './text-fit.ts';
import { STATUSES, tintsOf } from './tints.ts';
import { traceFrom } from './trace.ts';

const node = (name, op, inputs, attributes = {}, fields = {}) =>
  makeNode(op, inputs, [name], attributes, { name, ...fields });
const float = (name, shape = ['batch', 4]) => tensorInfo(name, 'float32', shape);
const graphOf = (model) => modelGraph(indexModel(model), 1);

function draw(model, { scope = 0, folded = [], hideShapeArithmetic = false } = {}) {
  const scene = buildScene(graphOf(model), { scope, folded: new Set(folded), hideShapeArithmetic });
  return { scene, layout: layOut(scene) };
}
const titles = ({ scene }) => scene.boxes.map((_, box) => cardOf(scene, box).title);
const edges = (drawing) => {
  const named = titles(drawing);
  return Array.from(
    drawing.scene.source,
    (from, edge) => `${named[from]} > ${named[drawing.scene.target[edge]]}`,
  );
};

const reshaping = makeModel({
  inputs: [float('x')],
  outputs: [float('/head/out', null)],
  initializers: [makeTensor('w', 'float32', [4, 64]), makeTensor('rest', 'int64', [2], [8, 8])],
  nodes: [
    node('/body/mm', 'MatMul', ['x', 'w']),
    node('/body/half', 'Constant', [], { value: makeTensor('', 'float32', [], [0.5]) }),
    node('/body/mul', 'Mul', ['/body/mm', '/body/half']),
    node('/head/shape', 'Shape', ['/body/mul'], { end: 1 }),
    node('/head/dims', 'Concat', ['/head/shape', 'rest'], { axis: 0 }),
    node('/head/out', 'Reshape', ['/body/mul', '/head/dims']),
  ],
});

describe('boxes', () => {
  test('weights and constants are written inside their readers', () => {
    const drawing = draw(reshaping);
    expect(titles(drawing)).toEqual(['x', 'MatMul', 'Mul', 'Shape', 'Concat [8, 8]', 'Reshape', '/head/out']);
    expect(cardOf(drawing.scene, 1).rows).toMatchObject([{ label: 'B', text: '⟨4×64⟩' }]);
    expect(cardOf(drawing.scene, 2).rows).toMatchObject([{ label: 'B', text: '0.5' }]);
  });

  test('a copy of a weight is written inside its reader too', () => {
    const nodes = [node('copy', 'Identity', ['w']), node('y', 'Add', ['x', 'copy'])];
    const { scene } = draw(
      makeModel({ inputs: [float('x')], initializers: [makeTensor('w', 'float32', [40])], nodes }),
    );
    expect(cardOf(scene, 1)).toMatchObject({ title: 'Add', rows: [{ text: '⟨40⟩', tensor: 0 }] });
  });

  test('the trunk follows the data, not the longer way through the shape arithmetic', () => {
    const { x } = draw(reshaping).layout;
    expect([x[1], x[2], x[5]]).toEqual([0, 0, 0]);
    expect(x[3]).not.toBe(0);
  });

  test('hidden shape arithmetic leaves a row in its reader', () => {
    const drawing = draw(reshaping, { hideShapeArithmetic: true });
    expect(edges(drawing)).toEqual(['x > MatMul', 'MatMul > Mul', 'Mul > Reshape', 'Reshape > /head/out']);
    expect(cardOf(drawing.scene, 3).rows).toMatchObject([{ label: 'shape', text: 'computed' }]);
  });

  test('a constant or a size that is an output, or that nothing reads, keeps its box', () => {
    const nodes = [node('unread', 'Constant', [], { value_int: 1 }), node('size', 'Shape', ['x'])];
    const model = makeModel({ inputs: [float('x')], outputs: [tensorInfo('size', 'int64')], nodes });
    expect(titles(draw(model, { hideShapeArithmetic: true }))).toEqual(['x', 'Constant', 'Shape', 'size']);
  });

  test('a body shows what it reads from outside, and a name that nothing writes says so', () => {
    const body = makeGraph({ nodes: [node('sum', 'Add', ['x', 'ghost'])], outputs: [float('sum')] });
    const nodes = [node('if', 'If', ['c'], { then_branch: body, else_branch: body })];
    const model = makeModel({
      inputs: [float('x'), tensorInfo('c', 'bool', [])],
      outputs: [float('if')],
      nodes,
    });
    expect(edges(draw(model))).toEqual(['c > If', 'x > If', 'ghost > If', 'If > if']);
    expect(cardOf(draw(model).scene, 2).rows.map(({ label }) => label)).toEqual([
      'then_branch',
      'else_branch',
    ]);
    expect(draw(model, { scope: 1 }).scene.boxes.map(({ kind }) => kind)).toEqual([
      'node',
      'outer',
      'missing',
      'output',
    ]);
  });

  test('names of 10,000 characters make boxes of ordinary size', () => {
    const long = 'a/'.repeat(5000);
    const model = makeModel({
      inputs: [float(long)],
      nodes: [node(`${long}1`, long, [long]), node(`${long}2`, 'Relu', [long])],
    });
    expect(Math.max(...draw(model).scene.width)).toBeLessThan(270);
    expect(outlineOf(draw(model))).toEqual([]);
  });

  test('text is cut to its room, and never through a character', () => {
    const texts = fc.string({ unit: 'grapheme', maxLength: 40 });
    fc.assert(
      fc.property(texts, fc.integer({ min: 10, max: 200 }), (text, room) => {
        const fitted = fitText(text, 10, room);
        expect(textWidth(fitted, 10)).toBeLessThan(room + 0.01);
        expect(fitted.isWellFormed()).toBe(true);
      }),
      { seed: 1 },
    );
  });
});

describe('groups', () => {
  const pathsOf = (...names) =>
    nameGroupsOf(graphOf(makeModel({ nodes: names.map((name) => node(name, 'Relu', [])) })), 0).groups.map(
      ({ path }) => path,
    );

  test('a prefix with one node, or with only another group, is no level', () => {
    expect(pathsOf('/a/b/1', '/a/b/2', '/c/d/1', '/c/e/1', '/f/1', 'top')).toEqual(['a/b', 'c']);
    expect(pathsOf('layer1.0.conv', 'layer1.0.relu', 'layer1.1.conv', 'fc')).toEqual(['layer1', 'layer1.0']);
  });

  test('a node with no path joins the group that its neighbours share', () => {
    expect(pathsOf('/a/b/1', 'Cast_1', '/a/c/1', 'Cast_2', '/d/1', 'Cast_3')).toEqual(['a']);
    expect(pathsOf('/a/1', 'Cast_1', '/b/1', '/b/2', '/top', '/b/3')).toEqual(['b']);
    const model = makeModel({
      nodes: ['/a/b/1', 'Cast_1', '/a/c/1', 'Cast_2', '/d/1'].map((name) => node(name, 'Relu', [])),
    });
    expect([...draw(model, { folded: ['a'] }).scene.boxOfNode]).toEqual([0, 0, 0, 1, 2]);
  });

  test('a folded group is one box, with one edge to each neighbour', () => {
    expect(edges(draw(reshaping, { folded: ['body', 'head'] }))).toEqual([
      'x > body',
      'body > head',
      'head > /head/out',
    ]);
  });

  test('however it is folded, every node has a box and no edge is drawn twice', () => {
    const model = transformerModel(120);
    const keys = nameGroupsOf(graphOf(model), 0).groups.map(({ key }) => key);
    fc.assert(
      fc.property(fc.subarray(keys), fc.boolean(), (folded, hideShapeArithmetic) => {
        const { scene } = draw(model, { folded, hideShapeArithmetic });
        const pairs = Array.from(scene.bundle, (bundle, edge) => `${bundle} ${scene.target[edge]}`);
        expect(scene.boxOfNode).not.toContain(-1);
        expect(new Set(pairs).size).toBe(pairs.length);
      }),
      { seed: 2 },
    );
  });

  test('the margin has one bracket for each layer', () => {
    const [layers] = outlineOf(draw(transformerModel(3 * 33)));
    expect(layers.map(({ group }) => group.label)).toEqual(['layers.0', 'layers.1', 'layers.2']);
  });
});

describe('tints', () => {
  const refusing =
    (...refused) =>
    (id) =>
      refused.includes(id) ? 'unsupported' : 'supported';

  test('a refused constant is counted on its reader, which stays supported itself', () => {
    const { status, blockersInside, blocked } = tintsOf(draw(reshaping), refusing(1), null);
    expect([STATUSES[status[2]], blockersInside[2], blocked]).toEqual(['supported', 1, [2]]);
  });

  test('a refused input is marked', () => {
    const drawing = draw(reshaping);
    expect(tintsOf(drawing, refusing(), null, new Set(drawing.scene.graph.scopes[0].inputs)).blocked).toEqual(
      [0],
    );
  });

  test('a folded group counts its blockers', () => {
    expect([...tintsOf(draw(reshaping, { folded: ['head'] }), refusing(3, 5), null).blockersInside]).toEqual([
      0, 0, 0, 2, 0,
    ]);
  });

  test('a call counts the blockers of its function, even of one that calls itself', () => {
    const call = node('y', 'F', ['x'], {}, { domain: 'local' });
    const f = makeFunction({
      name: 'F',
      domain: 'local',
      inputs: ['x'],
      outputs: ['y'],
      nodes: [node('bad', 'Bad', ['x']), call],
    });
    const drawing = draw(makeModel({ inputs: [float('x')], nodes: [call] }, { functions: [f] }));
    expect(tintsOf(drawing, refusing(0, 1), null).blockersInside[1]).toBe(1);
  });

  test("an overlay takes the verdict's place, and a node's own mark wins over its constant's", () => {
    const marks = new Map([
      [2, { color: 'blue', badge: '1 ms' }],
      [1, { color: 'pink', badge: 'x' }],
    ]);
    const { colors, ofBox, badges } = tintsOf(draw(reshaping), refusing(0), { title: '', legend: [], marks });
    expect([colors[ofBox[1]], colors[ofBox[2]], [...badges]]).toEqual([null, 'blue', [[2, '1 ms']]]);
  });
});

test('labels show shapes, and the values of sizes', () => {
  const { types } = inferShapes(indexModel(reshaping));
  const label = edgeLabelsOf(draw(reshaping), (tensor) => types[tensor]);
  expect([0, 2, 4, 5, 6].map((box) => label(box)?.text)).toEqual([
    'batch×4',
    'batch×64',
    '= [batch, 8, 8]',
    'batch×8×8',
    undefined,
  ]);
});

test('no label overlaps another, or lies on a line that is not its own', () => {
  const drawing = draw(transformerModel(66));
  const { order, row, x } = drawing.layout;
  const label = edgeLabelsOf(drawing, () => ({
    dtype: 'float16',
    shape: [123_456_789, 123_456_789, 123_456_789],
  }));
  const spans = Array.from(order, (vertex) => {
    const { left = x[vertex], width = 0 } = (vertex < drawing.layout.boxCount && label(vertex)) || {};
    return { row: row[vertex], left: Math.min(left, x[vertex]), right: Math.max(left + width, x[vertex]) };
  });
  expect(spans.filter(({ left, right }) => right - left > 30).length).toBeGreaterThan(60);
  expect(
    spans.filter((span, at) => spans[at + 1]?.row === span.row && spans[at + 1].left <= span.right),
  ).toEqual([]);
});

test('a selected node lights its own edges, and a shared lane only as far as itself', () => {
  const nodes = ['a', 'b', 'c', 'd'].map((name, i, all) => node(name, 'Add', [all[i - 1] ?? 'x', 'x']));
  const drawing = draw(makeModel({ inputs: [float('x')], nodes }));
  const { hasLink } = emphasisOfSelection(drawing, { kind: 'node', id: 1 });
  const { linkTo, row } = drawing.layout;
  expect(
    Array.from(linkTo)
      .filter((_, link) => hasLink(link))
      .map((to) => row[to])
      .sort((a, b) => a - b),
  ).toEqual([1, 2, 2, 3]);
});

test('the down arrow follows the data past the shape arithmetic', () => {
  const drawing = draw(reshaping);
  expect([
    neighbourOf(drawing, 2, 'down'),
    neighbourOf(drawing, 3, 'down'),
    neighbourOf(drawing, 0, 'up'),
  ]).toEqual([5, 4, -1]);
});

test('a trace reaches all producers or all readers', () => {
  const trace = (id, direction) =>
    traceFrom(graphOf(reshaping), { kind: 'node', id }, direction).sort((a, b) => a - b);
  expect(trace(3, 'producers')).toEqual([0, 1, 2, 3]);
  expect(trace(3, 'readers')).toEqual([3, 4, 5]);
});
