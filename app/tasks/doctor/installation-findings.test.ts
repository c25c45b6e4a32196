import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFile, scratchFolder } from '../../../e2e/testing/scratch.ts';
import { noGpuMessage } from '../../runtime/tensorrt/library/library.ts';
import { shadowedInstallations } from './examine-machine.ts';
import { installationFindings } from './installation-findings.ts';

const gpu = (computeCapability) => ({ gpus: [{ name: 'GPU', computeCapability, memoryBytes: null }] });
const resource = (part, version = '10.6.0') => `libnvinfer_builder_resource${part}.so.${version}`;

/** As the doctor found TensorRT 10.6 on an H200. */
const HEALTHY = {
  product: 'tensorrt',
  version: '10.6.0.26',
  family: 'trt-10',
  folder: '/trt',
  libraries: { core: '/trt/core', parser: '/trt/parser', plugins: '/trt/plugins' },
  includeDir: null,
  parserVersion: '10',
  pluginsVersion: '10',
  parserApiVersion: 100,
  headersVersion: null,
  cudaVersion: '12.6',
  builderResources: [resource('')],
  parses: true,
  entryPoints: [{ name: 'parse', works: true }],
  failure: null,
  pluginsFailure: null,
};
const MACHINE = { driver: '580.178.04', driverCuda: '13.0', fault: null, parserTakenFrom: null, ...gpu(90) };

const failing = (failure) => ({ parses: false, failure });
const ELEVEN = {
  version: '11.2.1.2',
  family: 'trt-11',
  parserVersion: '11',
  pluginsVersion: '11',
  cudaVersion: '13.3',
};
const RTX = {
  product: 'tensorrt-rtx',
  version: '1.7.1.116',
  parserVersion: '1',
  parserApiVersion: 200,
  cudaVersion: '13.4',
};

test.each([
  [[], {}, {}],
  [[], { parserVersion: '10.6.0', headersVersion: '10.6.0.12' }, {}],
  [['parser-mismatch'], { parserVersion: '10.3.0' }, {}],
  [['parser-mismatch'], { ...RTX, parserApiVersion: 100 }, gpu(89)],
  [['parser-mismatch'], { entryPoints: [{ name: 'supportsModelV2', works: false }] }, {}],
  [['parser-missing'], { libraries: { ...HEALTHY.libraries, parser: null }, ...failing('none') }, {}],
  [['plugins-mismatch'], { pluginsVersion: '10.7.0' }, {}],
  [['plugins-missing'], { pluginsFailure: 'libcublas.so.12: cannot open shared object file' }, {}],
  [['headers-newer'], { headersVersion: '10.16.0.72' }, {}],
  [['headers-older'], { headersVersion: '8.6.1.6' }, {}],
  [['driver-too-old'], failing(noGpuMessage(HEALTHY, 'error 35')), { driver: '470.82', driverCuda: '11.4' }],
  [[], {}, { driverCuda: '12.0' }],
  [['builder-resource-missing'], { builderResources: [] }, {}],
  [['builder-resource-missing'], { builderResources: [resource('', '10.3.0')] }, {}],
  [['builder-resource-missing'], { ...ELEVEN, builderResources: [resource('_ptx', '11.2.1')] }, {}],
  [[], { ...ELEVEN, builderResources: [resource('_sm86', '11.2.1')] }, gpu(87)],
  [['gpu-unsupported'], {}, gpu(61)],
  [['gpu-unsupported'], {}, gpu(70)],
  [['gpu-unsupported'], {}, gpu(120)],
  [['gpu-unsupported'], RTX, {}],
  [[], RTX, gpu(120)],
  [['no-gpu'], failing(noGpuMessage(HEALTHY, 'error 35')), { gpus: [], driverCuda: null }],
  [['unknown-release'], { version: '8.6.1', family: null, parserVersion: '8', ...failing('unknown') }, {}],
  [
    ['library-not-found'],
    failing('cannot be loaded: libnvdla_compiler.so: cannot open shared object file'),
    {},
  ],
  [['does-not-load'], failing('cannot be loaded: invalid ELF header'), {}],
])('%j for %j on %j', (rules, installation, machine) => {
  const findings = installationFindings({ ...HEALTHY, ...installation }, { ...MACHINE, ...machine });
  expect(findings.map(({ rule }) => rule)).toEqual(rules);
});

test('two releases of one major version on the library path hide one another', () => {
  const root = scratchFolder();
  const [old, current, next] = ['10.3.0', '10.6.0', '11.2.1'].map((version) => {
    scratchFile(`${version}/file`, '', root);
    return { product: 'tensorrt', version, folder: join(root, version) };
  });
  const onPath = (...listed) => {
    const env = { LD_LIBRARY_PATH: listed.map(({ folder }) => folder).join(':') };
    return shadowedInstallations([old, current, next], { env, root, windows: false });
  };
  expect(onPath(current, next)).toEqual([]);
  expect(onPath(current, next, old)).toMatchObject([
    {
      rule: 'two-installations',
      explanation: expect.stringMatching(/^TensorRT 10\.6\.0 .* before TensorRT 10\.3\.0/),
    },
  ]);
});
