/** The kinds of attribute, at the position of their code in `AttributeProto.AttributeType`. */
export const ATTRIBUTE_KINDS = [
  'unknown',
  'float',
  'int',
  'string',
  'tensor',
  'graph',
  'floats',
  'ints',
  'strings',
  'tensors',
  'graphs',
  'sparseTensor',
  'sparseTensors',
  'type',
  'types',
] as const;
