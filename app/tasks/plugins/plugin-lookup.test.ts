import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { scratchFile, scratchFolder } from '../../../e2e/testing/scratch.ts';
import { makeGraph, makeModel, makeNode } from '../../model/onnx/make.ts';
import { indexModel } from '../../model/onnx/model-index.ts';
import {
  defaultInstallation,
  managedInstallations,
} from '../../runtime/tensorrt/installations/find-installations.ts';
import { makeToolchain } from '../../runtime/tensorrt/library/toolchain.ts';
import { loadPlugins, modelForPlugins } from '../../runtime/tensorrt/load-plugins.ts';
import { explainPluginLookup, shippedPluginAdvice } from '../../runtime/tensorrt/plugins/explain-lookup.ts';
import { faultInFile, faultOfLoader } from '../../runtime/tensorrt/plugins/library-faults.ts';
import { pluginFlag } from '../../runtime/tensorrt/plugins/library-path.ts';
import { TensorRTWorker } from '../../runtime/tensorrt/worker-client.ts';

const creator = (name, rest = {}) => ({
  name,
  version: '1',
  namespace: '',
  interface: 'IPluginV3',
  fields: [],
  ...rest,
});
const loaded = (...creators) => ({
  accepted: true,
  standard: [],
  libraries: [{ path: '/plugins/libmine.so', kind: 'get-creators', creators, fault: null }],
});
const poolNode = makeNode('MaxRoiPool', ['x', 'rois'], ['y'], { pooled_shape: [7, 7] }, { name: 'pool' });

describe('a near miss', () => {
  const fields = ['pooled_h', 'scale'].map((name) => ({ name, type: 'int32' }));

  test.each([
    ['version', creator('Crop', { version: '2' }), {}, 'plugin_version = "2"'],
    ['version', creator('Crop'), { plugin_version: '2' }, 'the node asks for "2"'],
    ['namespace', creator('Crop', { namespace: 'acme' }), {}, 'plugin_namespace = "acme"'],
    ['namespace', creator('Crop'), { plugin_namespace: 'acme' }, 'is loaded, but in no namespace'],
    ['spelling', creator('CROP'), {}, 'letter case included'],
    ['spelling', creator('Crop_TRT'), {}, 'export the node as "Crop_TRT"'],
    [
      'fields',
      creator('Crop', { fields }),
      { scale: 1, pooledH: 7 },
      "lacks its field pooled_h. It has no field for the node's pooledH.",
    ],
  ])('in the %s is named (%#)', (miss, candidate, attributes, words) => {
    const hint = explainPluginLookup(
      makeNode('Crop', [], [], attributes),
      loaded(creator('Other'), candidate),
    );
    expect(hint.miss).toBe(miss);
    expect(`${hint.explanation} ${hint.advice}`).toContain(words);
  });

  test('is not invented', () => {
    expect(explainPluginLookup(makeNode('Crop', [], []), loaded(creator('Other')))).toBeNull();
    expect(explainPluginLookup(makeNode('Crop', [], []), loaded(creator('Crop')))).toBeNull();
  });
});

describe('the shipped plugins', () => {
  const mmcv = makeNode('MMCVRoiAlign', ['x', 'rois'], ['z'], { output_height: 7, output_width: 7 });
  const model = makeModel({
    nodes: [mmcv, makeNode('Loop', [], [], { body: makeGraph({ nodes: [poolNode] }) })],
  });
  const roi = [creator('TrtscopeRoiAlign'), creator('TrtscopeRoiPool')];
  const opsWith = (plugins) => indexModel(modelForPlugins(model, plugins)).nodes.map(({ node }) => node.op);

  test('are offered for their own nodes only', () => {
    const rtx = { product: 'tensorrt-rtx', version: '1.7.1' };
    expect(shippedPluginAdvice(poolNode, rtx)).toMatch(/For TensorRT 10 and 11.*trtscope plugin roi/);
    expect(shippedPluginAdvice(makeNode('Crop', [], []), rtx)).toBeNull();
  });

  test('take over their nodes in every scope, but only once loaded', () => {
    expect(opsWith(loaded(...roi))).toEqual(['TrtscopeRoiAlign', 'Loop', 'TrtscopeRoiPool']);
    expect(modelForPlugins(model, loaded(creator('Other')))).toBe(model);
  });

  test("leave a node to the user's own plugin for it", () => {
    expect(opsWith(loaded(...roi, creator('MMCVRoiAlign')))[0]).toBe('MMCVRoiAlign');
  });
});

describe('a library', () => {
  const TEN = { product: 'tensorrt', version: '10.6.0.26' };

  function compile(name, input, ...flags) {
    const path = join(scratchFolder(), name);
    execFileSync(
      process.env.CXX ?? 'c++',
      ['-shared', '-fPIC', '-xc++', '-', '-xnone', ...flags, '-o', path],
      { input },
    );
    return path;
  }

  /** In the system loader's own words. */
  function loaderFault(path) {
    try {
      process.dlopen({ exports: {} }, path, 2);
      return null;
    } catch (error) {
      return faultOfLoader(path, error.message, TEN);
    }
  }

  const NEEDS_HELPER = 'int helper(); int use() { return helper(); }';
  const dependency = (name) => compile(name, 'int helper() { return 1; }', `-Wl,-soname,${name}`);

  test('built for another TensorRT is seen without loading it', () => {
    const old = compile('libold.so', NEEDS_HELPER, dependency('libnvinfer.so.8'));
    expect(faultInFile(old, TEN).explanation).toBe(
      'libold.so was built for TensorRT 8 (it needs libnvinfer.so.8), and this is TensorRT 10.6.0.',
    );
    expect(faultInFile(compile('libnew.so', NEEDS_HELPER, dependency('libnvinfer.so.10')), TEN)).toBeNull();
  });

  test('that lacks a dependency or a symbol, or is none, says so', () => {
    const needy = compile('libneedy.so', NEEDS_HELPER, dependency('libhelper.so.3'));
    expect(loaderFault(needy).explanation).toBe('libneedy.so needs libhelper.so.3, which was not found.');
    expect(loaderFault(compile('libloose.so', NEEDS_HELPER)).rule).toBe('missing-symbol');
    expect(faultInFile(scratchFile('text.so', 'not a library'), TEN).rule).toBe('not-a-library');
  });

  test('gets the flag that trtexec needs for its kind', () => {
    expect(pluginFlag(compile('libdynamic.so', 'extern "C" void getCreators() {}'))).toMatch(
      /^--dynamicPlugins=/,
    );
    expect(
      pluginFlag(compile('libstatic.so', 'extern "C" int getPluginRegistry(); int n = getPluginRegistry();')),
    ).toMatch(/^--staticPlugins=/);
  });

  test('is never run by TensorRT-RTX', async () => {
    const marker = join(scratchFolder(), 'ran');
    const library = compile(
      'libmarks.so',
      `#include <cstdio>\nauto* file = fopen(${JSON.stringify(marker)}, "w");`,
    );
    const customOps = { declarations: [], libraries: [library] };
    const rtx = managedInstallations()[0] ?? defaultInstallation();
    using worker = new TensorRTWorker(makeToolchain(rtx, { customOps }));
    const plugins = await loadPlugins(worker);
    expect(explainPluginLookup(makeNode('Crop', [], []), plugins).explanation).toContain(
      'TensorRT-RTX takes no plugins',
    );
    expect(existsSync(marker)).toBe(false);
  });
});
