/** Electron's Node and the workers' Node are of different major versions, and must understand each other. */
import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { packageRoot } from '../../app/base/paths.ts';
import { encodeModel } from '../../app/model/onnx/write-model.ts';
import { ensureOtherNode } from '../../scripts/setup/other-node.js';
import { runToEnd } from '../testing/run-cli.ts';
import { scratchFile } from '../testing/scratch.ts';
import { sketch } from '../testing/sketch.ts';

const other = await ensureOtherNode();

test('the second Node is of another major version', () => {
  const major = (version) => /\d+/.exec(version)[0];
  expect(major(execFileSync(other, ['--version'], { encoding: 'utf8' }))).not.toBe(major(process.version));
});

test.each([
  ['the workers', process.execPath, other],
  ['the command', other, process.execPath],
])('a conversion is proved and built with %s on the second Node', async (_, parent, workers) => {
  const model = sketch((s) => [
    s.node('MatMul', [s.input([4, 8]), s.weights([8, 8])]),
    s.node('Neg', [s.input([4], 'float16')]),
  ]);
  const path = scratchFile('model.onnx', encodeModel(model));
  const args = [
    `${packageRoot()}/bin/trtscope.js`,
    'fix',
    path,
    '--fp16',
    '--json',
    '--output',
    `${path}.out`,
  ];
  const { stdout, stderr } = await runToEnd(parent, args, { env: { TRTSCOPE_NODE: workers } });
  expect(stderr).toBe('');
  expect(JSON.parse(stdout)).toMatchObject({ verdict: 'builds', fixes: [{ proof: { outcome: 'proved' } }] });
});
