import { expect, test } from 'vitest';
import { capabilitiesOf } from './library.ts';

const tensorrt = (version, headers) => capabilitiesOf({ product: 'tensorrt', version }, headers);

test('a method is offered only when both the library and the headers have it', () => {
  expect(tensorrt('10.0.1', '10.16.0')).toEqual({
    supportsModelV2: false,
    supportsModel: true,
    parseWithWeightDescriptors: true,
    suppliedWeights: false,
    userPlugins: true,
    parserFlags: ['nativeInstanceNorm'],
  });
  expect(tensorrt('10.13.0', '10.16.0')).toMatchObject({ supportsModelV2: true, suppliedWeights: true });
  expect(tensorrt('10.13.0', '10.6.0').suppliedWeights).toBe(false);
  expect(tensorrt('11.0.0', '11.4.0').parseWithWeightDescriptors).toBe(false);
});
