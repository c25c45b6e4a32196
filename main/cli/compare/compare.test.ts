import { expect, test } from 'vitest';
import { encodeModel } from '../../../app/model/onnx/write-model.ts';
import { classifier } from '../../../app/session/samples/models.ts';
import { changedByUpgrade } from '../../../e2e/testing/changed-by-upgrade.ts';
import { mixedInstallation } from '../../../e2e/testing/installations.ts';
import { runCli } from '../../../e2e/testing/run-cli.ts';
import { scratchFile } from '../../../e2e/testing/scratch.ts';

const compare = (model, installations, ...rest) =>
  runCli([
    'compare',
    scratchFile('model.onnx', encodeModel(model)),
    ...installations.flatMap((name) => ['--tensorrt', name]),
    ...rest,
  ]);

const changes = (stdout) =>
  JSON.parse(stdout).differences.map(({ node, change }) => `${node.name} ${change}`);

test('lists what an upgrade fixes and breaks', async () => {
  const { code, stdout } = await compare(changedByUpgrade(), ['1.4', '1.7'], '--json');
  expect(code).toBe(1);
  expect(changes(stdout)).toEqual(['nonzero broken', 'swish fixed', 'det blocked']);
  expect(JSON.parse(stdout)).toMatchObject({
    schemaVersion: 1,
    installations: [{ version: expect.stringMatching(/^1\.4/) }, { version: expect.stringMatching(/^1\.7/) }],
    counts: { broken: 1, fixed: 1, blocked: 1 },
  });
  expect(JSON.parse(stdout).differences[1].answers).toMatchObject([
    { status: 'unsupported', stage: 'parse', message: expect.stringContaining('Swish') },
    { status: 'supported', summary: 'float32[2, 2]' },
  ]);
});

test('goes in the order given, and says so in words', async () => {
  const { stdout } = await compare(changedByUpgrade(), ['1.7', '1.4']);
  expect(stdout).toMatch(
    /Going from TensorRT-RTX 1\.7\S* to TensorRT-RTX 1\.4\S* fixes 1 and breaks 1 node\./,
  );
  expect(stdout).toMatch(/Broken \(1\)\n {2}swish \(Swish\)/);
});

test('with --build, a node that only the builder of 1.4 refuses is not broken by the upgrade', async () => {
  const { stdout } = await compare(changedByUpgrade(), ['1.4', '1.7'], '--build', '--json');
  expect(changes(stdout)).toEqual(['swish fixed', 'nonzero blocked', 'det blocked']);
});

test('a model that all accept alike exits with 0', async () => {
  const { code, stdout } = await compare(classifier(), ['1.4', '1.7']);
  expect({ code, stdout }).toEqual({
    code: 0,
    stdout: expect.stringContaining('They accept and refuse the same nodes.'),
  });
});

test('an installation that does not work gives no answer, and no differences', async () => {
  const { code, stdout } = await compare(
    classifier(),
    [mixedInstallation('1.7', '1.4').folder, '1.7'],
    '--json',
  );
  expect(code).toBe(3);
  expect(JSON.parse(stdout)).toMatchObject({
    installations: [{ failure: expect.stringContaining('another release') }, { failure: null }],
    differences: [],
  });
});

test('names what is wrong with its arguments', async () => {
  expect(await compare(classifier(), ['1.7', '1.7'])).toMatchObject({
    code: 3,
    stderr: expect.stringContaining('two different installations'),
  });
  expect(await compare(classifier(), ['1.7', '1.99'])).toMatchObject({
    code: 3,
    stderr: expect.stringContaining('No TensorRT 1.99 was found'),
  });
  expect(await runCli(['compare', scratchFile('model.onnx', '')])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('empty'),
  });
});
