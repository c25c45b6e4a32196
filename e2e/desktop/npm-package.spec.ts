import { readdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { packageRoot } from '../../app/base/paths.ts';
import { quantisedEncoder } from '../../app/session/samples/models.ts';
import { expect, test } from '../support/fixture.ts';
import { runToEnd } from '../testing/run-cli.ts';

const snapshot = (folder) =>
  readdirSync(folder, { recursive: true }).map((path) => `${path} ${statSync(join(folder, path)).mtimeMs}`);

test('the tarball, installed with no scripts, takes a blocked model to an engine and is not written to', async ({
  app,
}) => {
  const prefix = dirname(app.folder);
  // `npm test` has already made what prepack makes.
  const packed = await runToEnd('npm', ['pack', '--ignore-scripts', '--json', '--pack-destination', prefix], {
    cwd: packageRoot(),
  });
  const [{ filename, files }] = JSON.parse(packed.stdout);
  const paths = files.map(({ path }) => path);
  expect(paths.filter((path) => /^dist\/native\/.*\.node$/.test(path))).toHaveLength(4);
  expect(paths.filter((path) => /libnv|libtensorrt|NvInfer|\.test\./.test(path))).toEqual([]);

  const install = [
    'install',
    '--prefix',
    prefix,
    '--ignore-scripts',
    '--omit=optional',
    join(prefix, filename),
  ];
  expect((await runToEnd('npm', install)).code).toBe(0);
  const installed = join(prefix, 'node_modules', 'trtscope');
  const before = snapshot(installed);

  // With an empty PATH there is no compiler, cmake or cargo to fall back on.
  const trtscope = (...args) =>
    runToEnd(process.execPath, [join(prefix, 'node_modules/.bin/trtscope'), ...args], {
      cwd: app.folder,
      env: { PATH: '' },
    });
  await app.writeModel(quantisedEncoder());
  expect(await trtscope('check', 'model.onnx')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('MatMulInteger'),
  });
  expect(await trtscope('fix', 'model.onnx', '--output', 'fixed.onnx')).toMatchObject({ code: 0 });
  const shapes = ['--minShapes=tokens:1x1', '--optShapes=tokens:2x8', '--maxShapes=tokens:4x16'];
  expect(await trtscope('build', 'fixed.onnx', '--saveEngine=model.engine', ...shapes)).toMatchObject({
    code: 0,
  });
  expect(statSync(join(app.folder, 'model.engine')).size).toBeGreaterThan(10_000);
  expect(snapshot(installed)).toEqual(before);
});
