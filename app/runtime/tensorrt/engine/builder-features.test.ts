import { expect, it } from 'vitest';
import { builderFeatures, convertsToFp16, validateOptions, withoutRefused } from './builder-features.ts';
import { canTarget } from './engine-targets.ts';
import { DEFAULT_SETTINGS } from './settings.ts';

const ten = builderFeatures({ product: 'tensorrt', version: '10.6.0.26' });
const eleven = builderFeatures({ product: 'tensorrt', version: '11.2.1.2' });
const rtx = builderFeatures({ product: 'tensorrt-rtx', version: '1.4.0.76' });
const options = (changes) => ({ ...DEFAULT_SETTINGS, ...changes });

it('converts the model wherever no flag can ask for FP16', () => {
  expect([ten, eleven, rtx].map((each) => convertsToFp16(each, options({ fp16: true })))).toEqual([
    false,
    true,
    true,
  ]);
  expect(convertsToFp16(ten, options({ fp16: true, stronglyTyped: true }))).toBe(true);
});

it.each([
  [eleven, { bf16: true }, 'TensorRT 11.2 has no --bf16'],
  [rtx, { timingCacheFile: 'c' }, 'TensorRT-RTX 1.4 has no --timingCacheFile'],
  [ten, { computeCapabilities: [86] }, 'has no --computeCapabilities'],
  [rtx, { computeCapabilities: [121] }, 'not 121'],
  [rtx, { computeCapabilities: [86], useGpu: true }, 'not both'],
  [ten, { hardwareCompatibility: 'sameComputeCapability' }, 'needs TensorRT 10.9'],
  [ten, { excludeLeanRuntime: true }, 'Only a version-compatible engine'],
  [ten, { bf16: true, stronglyTyped: true }, 'no effect'],
])('refuses what a release cannot do: %#', (features, changes, message) => {
  expect(validateOptions(features, options(changes))).toMatchObject([
    { message: expect.stringContaining(message) },
  ]);
  expect(validateOptions(features, withoutRefused(features, options(changes)))).toEqual([]);
});

it('knows that TensorRT-RTX passes over an H100', () => {
  const targets = (product) =>
    [86, 90, 100, 130].filter((computeCapability) => canTarget({ product }, { computeCapability }));
  expect([targets('tensorrt-rtx'), targets('tensorrt')]).toEqual([
    [86, 130],
    [86, 90, 100, 130],
  ]);
});

it('accepts --stronglyTyped where it is always so', () => {
  expect(validateOptions(eleven, options({ stronglyTyped: true }))).toEqual([]);
});
