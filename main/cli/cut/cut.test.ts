/** The real command, against the real TensorRT. */
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import {
  makeGraph,
  makeModel,
  makeNode as node,
  makeTensor,
  tensorInfo,
} from '../../../app/model/onnx/make.ts';
import { readModel } from '../../../app/model/onnx/read-model.ts';
import { writeModel } from '../../../app/model/onnx/write-model.ts';
import { classifier, detector } from '../../../app/session/samples/models.ts';
import { makeFunction } from '../../../e2e/testing/make-function.ts';
import { runCli } from '../../../e2e/testing/run-cli.ts';
import { scratchFolder } from '../../../e2e/testing/scratch.ts';

async function folderWith(model) {
  const cwd = scratchFolder();
  await writeModel(model, join(cwd, 'model.onnx'));
  const run = (...args) => runCli(args, { cwd });
  return {
    run,
    path: (name) => join(cwd, name),
    cut: (...args) => run('cut', 'model.onnx', '--output', 'piece.onnx', ...args),
    ops: async () => (await readModel(join(cwd, 'piece.onnx'))).model.graph.nodes.map(({ op }) => op),
  };
}

describe('a piece', () => {
  it('of all that is supported builds', async () => {
    const { cut, run, ops } = await folderWith(detector());
    const report = JSON.parse((await cut('--supported', '--json')).stdout);
    expect(report.outputs.map(({ type }) => type)).toEqual(['float32[1, 32, 32, 32]', 'bool[100]']);
    expect(await ops()).not.toContain('NonZero');
    expect(JSON.parse((await run('check', 'piece.onnx', '--build', '--json')).stdout).verdict).toBe('builds');
  });

  it('is chosen by a pattern of node names', async () => {
    const { cut, ops } = await folderWith(classifier());
    expect((await cut('--node', '*layer1/*')).stdout).toContain(
      'float32[batch, 16, ceil(height/4), ceil(width/4)]',
    );
    expect(await ops()).toEqual(['Conv', 'Relu', 'Conv', 'Add', 'Relu']);
  });

  it.each([
    [[], 'Say what to cut'],
    [['--to', 'score'], 'Names that hold it: scores'],
    [['--subgraph', '9'], 'There is no subgraph 9: the check finds 1 subgraph.'],
    [['--repro'], 'The parser refuses nothing'],
    [['--to', 'scores', '--output', 'model.onnx'], 'belongs to the original model'],
  ])('is refused for %j', async (args, message) => {
    const { cut, path } = await folderWith(classifier());
    const { code, stderr } = await cut(...args);
    expect(stderr).toContain(message);
    expect(code).toBe(2);
    expect(existsSync(path('piece.onnx'))).toBe(false);
  });
});

describe('the smallest model with the same error', () => {
  const x = tensorInfo('x', 'float32', [2, 16]);
  const y = tensorInfo('y', 'float32');
  const secret = makeTensor('w', 'float32', [16, 16], 0.123456);
  const trace = { doc: 'File "/home/someone/secret.py", line 3' };
  const refused = (from, to) => node('Mystery', [from, 'w'], [to], {}, trace);

  it('holds neither the weights nor the stack traces, unless the weights are asked for', async () => {
    const nodes = [node('Relu', ['x'], ['a']), refused('a', 'b'), node('Neg', ['b'], ['y'])];
    const { cut, run, path, ops } = await folderWith(
      makeModel({ inputs: [x], outputs: [y], initializers: [secret], nodes }),
    );
    const holds = (bytes) => readFileSync(path('piece.onnx')).includes(bytes);

    expect(JSON.parse((await cut('--repro', '--json')).stdout).repro).toMatchObject({
      rule: 'unknown-operator',
      weights: 'replaced',
    });
    expect(await ops()).toEqual(['Mystery']);
    expect([holds(secret.storage.bytes.subarray(0, 4)), holds('secret.py')]).toEqual([false, false]);
    const text = readFileSync(path('piece.onnx.md'), 'utf8');
    expect(text).toMatch(/\| Library \| TensorRT\S* \d+\.\d+/);
    const command = /^trtscope (.*)$/m.exec(text)[1].split(' ');
    expect(JSON.parse((await run(...command, '--json')).stdout).blockers).toMatchObject([
      { rule: 'unknown-operator' },
    ]);

    await cut('--repro', '--keep-weights');
    expect([holds(secret.storage.bytes), holds('secret.py')]).toEqual([true, false]);
  });

  it('is not written when only the real weights draw the error', async () => {
    const scales = makeTensor('scales', 'float32', [16], -0.5);
    const nodes = [node('DequantizeLinear', ['q', 'scales'], ['y'], { axis: 1 })];
    const { cut, path } = await folderWith(
      makeModel({ inputs: [tensorInfo('q', 'int8', [2, 16])], outputs: [y], initializers: [scales], nodes }),
    );
    expect((await cut('--repro')).stderr).toContain('Add --keep-weights');
    expect(existsSync(path('piece.onnx'))).toBe(false);
  });

  it('is lifted out of a branch inside a function', async () => {
    const branch = (inner) =>
      makeGraph({ nodes: [inner], outputs: [tensorInfo(inner.outputs[0], 'float32', [2, 16])] });
    const choice = node('If', ['c'], ['out'], {
      then_branch: branch(node('Mystery', ['in'], ['p'])),
      else_branch: branch(node('Neg', ['in'], ['q'])),
    });
    const block = makeFunction({
      name: 'Block',
      domain: 'local',
      inputs: ['in', 'c'],
      outputs: ['out'],
      nodes: [choice],
    });
    const nodes = [node('Block', ['x', 'flag'], ['y'], {}, { domain: 'local' })];
    const { cut, ops } = await folderWith(
      makeModel({ inputs: [x, tensorInfo('flag', 'bool', [])], outputs: [y], nodes }, { functions: [block] }),
    );
    await cut('--repro');
    expect(await ops()).toEqual(['Mystery']);
  });

  it('grows until it holds all the nodes that the error needs', async () => {
    const nodes = [
      node('Relu', ['x'], ['a']),
      node('Add', ['a', 'd'], ['b']),
      node('Neg', ['b'], ['c']),
      node('Tanh', ['c'], ['d']),
      node('Abs', ['d'], ['y']),
    ];
    const { cut, ops } = await folderWith(makeModel({ inputs: [x], outputs: [y], nodes }));
    await cut('--repro');
    expect((await ops()).sort()).toEqual(['Add', 'Neg', 'Tanh']);
  });

  it('is found for a failure of the builder', async () => {
    const nodes = [
      node('Relu', ['wide'], ['a']),
      node('TopK', ['a', 'k'], ['top', 'at']),
      node('Neg', ['top'], ['y']),
    ];
    const inputs = [tensorInfo('wide', 'float32', ['batch', 6000])];
    const { cut, ops, path } = await folderWith(
      makeModel({ inputs, outputs: [y], initializers: [makeTensor('k', 'int64', [1], 5000)], nodes }),
    );
    await cut('--repro', '--build');
    expect(await ops()).toEqual(['TopK']);
    expect(readFileSync(path('piece.onnx.md'), 'utf8')).toMatch(
      /^trtscope check piece.onnx --build --minShapes=a:1x6000 /m,
    );
  });
});

describe('the report of a check', () => {
  it('keeps the text of a model as text, in HTML and in Markdown', async () => {
    const name = '<img src=x onerror=alert(1)> | `a` @everyone [link](http://example.com)';
    const nodes = [node('<b>Op</b>', ['x'], ['y'], {}, { name })];
    const { run, path } = await folderWith(
      makeModel({
        inputs: [tensorInfo('x', 'float32', ['batch'])],
        outputs: [tensorInfo('y', 'float32')],
        nodes,
      }),
    );
    expect((await run('check', 'model.onnx', '--html', 'check.html', '--markdown', 'check.md')).code).toBe(1);

    const page = readFileSync(path('check.html'), 'utf8');
    expect(page).toContain('Blocked: 1 cause, 1 blocker');
    expect(page).toContain('&#60;img src=x');
    expect(page).not.toMatch(/<(img|b|script|link)\b/);

    const markdown = readFileSync(path('check.md'), 'utf8');
    expect(markdown).toContain('| `` <img src=x onerror=alert(1)> \\| `a` @everyone');
    const outsideCode = markdown.replace(/(?<!\\)(`+)[^]*?\1/g, '');
    expect(outsideCode).not.toMatch(/(?<!\\)<(img|b)\b|@everyone|(?<!\\)\[link/);
  });

  it('is never written over the model', async () => {
    const { run, path } = await folderWith(classifier());
    const before = readFileSync(path('model.onnx'));
    expect((await run('check', 'model.onnx', '--html', 'model.onnx')).stderr).toContain(
      'belongs to the original',
    );
    expect(readFileSync(path('model.onnx'))).toEqual(before);
  });
});
