import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { it } from 'node:test';
import { formatDeclarations } from '../../../app/model/declarations/declarations-file.ts';
import { headersFor } from '../../../app/runtime/tensorrt/installations/headers.ts';
import { check, folder, installation, program, saved, shared, succeeds, trtscope } from './setting.ts';
import { FIND, modelWith } from './stand-ins.ts';

const CROP = {
  op: 'Crop2',
  outputs: [{ dtype: 'in0', shape: ['in1[0]', 'in0[1]', 'attr.k', 'ceil_div(in0[3], attr.stride[1])'] }],
};

async function generate(declaration, model) {
  const [ops, project] = ['json', 'project'].map((ending) =>
    join(folder, `generated-${declaration.op}.${ending}`),
  );
  writeFileSync(ops, formatDeclarations([declaration]));
  await succeeds(trtscope('plugin', 'generate', `--ops=${ops}`, `--model=${model}`, `--output=${project}`));
  return project;
}

/** As its README says. */
const dynamicPlugin = shared(async () => {
  const model = await saved(
    'crop',
    modelWith('Crop2', { mode: 'fast', plugin_version: '2', plugin_namespace: 'acme' }),
  );
  const project = await generate(CROP, model);
  await program('cmake', '-S', project, '-B', join(project, 'build'));
  await program('cmake', '--build', join(project, 'build'));
  return { model, library: join(project, 'build/libcrop2_plugin.so') };
});

async function compile(name, source, ...flags) {
  const [path, library] = [join(folder, `${name}.cpp`), join(folder, `lib${name}.so`)];
  writeFileSync(path, source);
  await program('c++', '-std=c++17', '-shared', '-fPIC', '-xc++', path, ...flags, '-o', library);
  return library;
}

/** A generated plugin with REGISTER_TENSORRT_PLUGIN in place of getCreators. */
const staticPlugin = shared(async () => {
  const model = await saved('find', modelWith('Find', {}, ['y', 'count']));
  const project = await generate(FIND, model);
  const source = `#define getCreators notExported
    #include "plugin.cpp"
    #include "kernel.cu"
    using plugin::Creator;
    REGISTER_TENSORRT_PLUGIN(Creator);`;
  const includes = [project, join(project, 'without-cuda'), headersFor(installation)].map(
    (path) => `-I${path}`,
  );
  return { model, library: await compile('find', source, ...includes) };
});

export function libraryTests() {
  it('lists the creators of both kinds of library', async () => {
    const plugins = await Promise.all([dynamicPlugin(), staticPlugin()]);
    const { libraries, standard } = JSON.parse(
      await succeeds(trtscope('plugin', 'list', '--json', ...plugins.map(({ library }) => library))),
    );
    const summary = libraries.map(({ kind, creators: [{ name, version, namespace, fields }] }) =>
      [kind, name, version, namespace, ...fields.map((field) => `${field.name}:${field.type}`)].join(' '),
    );
    assert.deepEqual(summary, [
      'get-creators Crop2 2 acme k:int64 stride:int64 mode:char',
      'self-registering Find 1  k:int64 stride:int64',
    ]);
    assert.ok(standard.some(({ name }) => name === 'EfficientNMS_TRT'));
  });

  it('names a library that crashes, and outlives it', async () => {
    const library = await compile('crashes', '#include <csignal>\nint crashed = std::raise(SIGSEGV);');
    const { code, stderr } = await trtscope('plugin', 'list', library);
    assert.equal(code, 2);
    assert.match(stderr, /libcrashes\.so crashed \(SIGSEGV\) while it was being loaded/);
  });

  for (const [flag, plugin, shape] of [
    ['--dynamicPlugins', dynamicPlugin, [10, 3, 7, 11]],
    ['--staticPlugins', staticPlugin, [10, 11, -1]],
  ]) {
    it(`a generated plugin parses with its declared shape, by ${flag}`, async () => {
      const { model, library } = await plugin();
      const { verdict, nodes, blockers } = await check(model, `${flag}=${library}`);
      assert.deepEqual([blockers, verdict, nodes[1].outputs[0].tensorrt.shape], [[], 'parses', shape]);
    });

    it(`a generated plugin builds, and its unwritten kernel fails loudly, by ${flag}`, async () => {
      const { model, library } = await plugin();
      const flags = [
        `${flag}=${library}`,
        '--shapes=x:1x3x20x32',
        `--saveEngine=${model}.engine`,
        '--logLevel=warning',
        '--json',
      ];
      const { stdout, stderr } = await trtscope('build', model, ...flags);
      assert.match(stderr, /The kernel has not been written/);
      assert.equal(JSON.parse(stdout).run?.status, 'failed', stdout + stderr);
    });
  }

  const right = { mode: 'fast', plugin_version: '2', plugin_namespace: 'acme' };
  for (const [miss, model, words] of [
    ['version', modelWith('Crop2', { ...right, plugin_version: '1' }), /as version "2"/],
    ['namespace', modelWith('Crop2', { ...right, plugin_namespace: undefined }), /in the namespace "acme"/],
    ['letter case', modelWith('CROP2', right), /letter case included/],
    ['field', modelWith('Crop2', { ...right, stride: undefined }), /lacks its field stride/],
  ]) {
    it(`names a near miss in the ${miss}`, async () => {
      const { library } = await dynamicPlugin();
      const { blockers } = await check(await saved(miss, model), `--plugins=${library}`);
      assert.match(blockers[0].explanation, words, JSON.stringify(blockers));
    });
  }
}
