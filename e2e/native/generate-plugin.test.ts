import { execFile } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { packageRoot } from '../../app/base/paths.ts';
import { readDeclarations } from '../../app/model/declarations/declarations-file.ts';
import { floats, makeModel, makeNode } from '../../app/model/onnx/make.ts';
import { indexModel } from '../../app/model/onnx/model-index.ts';
import { generatePlugin } from '../../app/tasks/plugins/generate-plugin.ts';
import { headersFor } from '../../scripts/setup/headers.js';
import { scratchFolder } from '../testing/scratch.ts';

const run = promisify(execFile);

/** Would end a C++ string or comment, or a CMake argument, if it were pasted in. */
const ODD_NAME = 'Find") \\\n#error */ ${X} ??/ 模';

const declaration = {
  op: ODD_NAME,
  defaults: { class: 2 },
  outputs: [
    { dtype: 'in0', shape: ['in0[:-1]', 'size(1, attr.class, max(attr.stride[1], 1) * in0[-1])'] },
    { dtype: 'int64', shape: [] },
  ],
};
const attributes = {
  stride: [1, 4],
  scale: 0.5,
  [ODD_NAME]: 'text',
  'a-b': 1,
  a_b: floats([1]),
  plugin_version: '3',
};
const index = indexModel(makeModel({ nodes: [makeNode(ODD_NAME, ['x'], ['y'], attributes)] }));

test.each(['trt-10', 'trt-11'])(
  'a project compiles as it is for %s, and does all but run',
  async (family) => {
    const headers = await headersFor(family);
    const project = await generatePlugin(
      { declaration, index, installation: null },
      join(scratchFolder(), 'with a space'),
    );
    const build = join(project, 'build');
    const strict = '-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror';
    await run('cmake', [
      '-S',
      project,
      '-B',
      build,
      `-DTENSORRT_ROOT=${headers}`,
      '-DCMAKE_BUILD_TYPE=Debug',
      strict,
    ]);
    await run('cmake', ['--build', build]);

    const driver = join(project, 'drive');
    const source = join(packageRoot(), 'native/plugins/test/drive-generated.cpp');
    const library = join(
      build,
      readdirSync(build).find((name) => name.endsWith('.so')),
    );
    const includes = ['-isystem', headers, '-I', join(project, 'without-cuda')];
    await run(process.env.CXX ?? 'c++', [
      '-std=c++17',
      ...includes,
      source,
      library,
      `-Wl,-rpath,${build}`,
      '-o',
      driver,
    ]);
    const { stdout, stderr } = await run(driver);

    expect(stdout.split('\0')).toEqual([
      `${ODD_NAME} version 3`,
      `fields stride,scale,${ODD_NAME},a-b,a_b,class,`,
      'without stride: refused',
      'after saving: stride 1 4, scale 0.5, class 2',
      'types 1 8',
      'enqueue -1',
    ]);
    expect(stderr).toContain('The node lacks the attribute stride');
    expect(stderr).toContain('The kernel has not been written');
    expect(await readDeclarations(join(project, 'declaration.json'))).toEqual([declaration]);
  },
);

test('an empty folder is filled, and one with files in it is left alone', async () => {
  const folder = scratchFolder();
  const target = join(folder, 'taken');
  const project = { declaration, index: null, installation: null };
  mkdirSync(target);
  await generatePlugin(project, target);
  writeFileSync(join(target, 'kernel.cu'), 'a week of work');
  await expect(generatePlugin(project, target)).rejects.toMatchObject({ code: 'folder-not-empty' });
  expect(readFileSync(join(target, 'kernel.cu'), 'utf8')).toBe('a week of work');
  expect(readdirSync(folder).filter((name) => name.startsWith('.'))).toEqual([]);
});
