import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cacheDir } from '../../app/base/paths.ts';
import { writeModel } from '../../app/model/onnx/write-model.ts';
import { linearLayer } from '../../e2e/testing/build-models.ts';
import { runCli } from '../../e2e/testing/run-cli.ts';
import { scratchFile, scratchFolder } from '../../e2e/testing/scratch.ts';

test.each([
  [['check']],
  [['build', '--saveEngine=out.engine']],
  [['fix', '--output=out.onnx']],
  [['cut', '--output=out.onnx', '--supported']],
  [['compare']],
])('a file that holds no model is blocked: %j', async (args) => {
  const { code, stdout, stderr } = await runCli([...args, scratchFile('notes.onnx', 'hello')], {
    cwd: scratchFolder(),
  });
  expect(code).toBe(1);
  expect(stdout + stderr).toContain('plain text that begins "hello"');
});

test('a ~ after an equals sign is the home folder in a path, and itself in a name', async () => {
  const home = scratchFolder();
  const { path } = await writeModel(linearLayer(), join(home, 'model.onnx'));
  writeFileSync(join(home, 'ops.json'), '{ "schemaVersion": 1, "ops": [] }');
  const options = { env: { HOME: home, USERPROFILE: home, TRTSCOPE_CACHE_DIR: cacheDir() } };

  const checked = await runCli(['check', path, '--ops=~/ops.json', '--html=~/check.html'], options);
  expect(checked).toMatchObject({ code: 0, stderr: '' });
  expect(existsSync(join(home, 'check.html'))).toBe(true);
  const cut = await runCli(['cut', path, '--output=~/piece.onnx', '--to=~/y'], options);
  expect(cut.stderr).toContain('no tensor named "~/y"');
});
