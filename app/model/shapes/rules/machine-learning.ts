/** The domains `ai.onnx.ml` and `ai.onnx.preview.training`. */
import { findAttribute, floatsAttribute, stringsAttribute, tensorAttribute } from '../../onnx/attributes.ts';
import type { DataType } from '../../onnx/data-type.ts';
import { product, sum, type Expr } from '../expr/expr.ts';
import { UNKNOWN, type InferredType } from '../types/inferred-type.ts';
import { each, type OperatorCall, type Rules } from '../types/operator-call.ts';

/** A vector is one sample. */
function samples(op: OperatorCall): Expr {
  return op.input(0).shape?.length === 1 ? 1 : op.dim(0, 0);
}

function table(op: OperatorCall, columns: Expr, dtype: DataType | null = 'float32'): InferredType {
  return { dtype, shape: [samples(op), columns] };
}

function classifier(op: OperatorCall): InferredType[] {
  const names = stringsAttribute(op.node, 'classlabels_strings');
  const classes = (names ?? op.ints('classlabels_ints') ?? op.ints('classlabels_int64s'))?.length;
  // Without probabilities an SVM scores each pair of classes.
  const perClass =
    classes && classes > 1 && (op.node.op !== 'SVMClassifier' || findAttribute(op.node, 'prob_a'));
  return [
    { dtype: names?.length ? 'string' : 'int64', shape: [samples(op)] },
    table(op, perClass ? classes : op.unknownSize()),
  ];
}

function labelEncoder(op: OperatorCall): InferredType {
  const has = (name: string) => !!findAttribute(op.node, name);
  const flipped = op.dtype() && (op.dtype() === 'string' ? 'int64' : 'string');
  const listed = has('values_strings')
    ? 'string'
    : has('values_int64s')
      ? 'int64'
      : has('values_floats')
        ? 'float32'
        : null;
  return op.like(0, tensorAttribute(op.node, 'values_tensor')?.dtype ?? listed ?? flipped);
}

function listLength(op: OperatorCall, strings: string, ints: string): Expr {
  return (stringsAttribute(op.node, strings) ?? op.ints(ints))?.length ?? op.unknownSize();
}

export const machineLearningRules: Rules = {
  ...each('Binarizer Imputer', (op) => op.like()),
  ...each('Normalizer Scaler', (op) => op.like(0, 'float32')),
  ...each('CategoryMapper LabelEncoder', labelEncoder),
  ...each('LinearClassifier SVMClassifier TreeEnsembleClassifier', classifier),
  LinearRegressor: (op) => table(op, op.int('targets', floatsAttribute(op.node, 'intercepts')?.length ?? 1)),
  SVMRegressor: (op) => table(op, 1),
  TreeEnsembleRegressor: (op) => table(op, op.int('n_targets')),
  TreeEnsemble: (op) => table(op, op.int('n_targets'), op.dtype()),
  FeatureVectorizer: (op) => table(op, sum(op.ints('inputdimensions') ?? op.giveUp())),
  OneHotEncoder: (op) =>
    op.tensor('float32', () => [...op.dims(), listLength(op, 'cats_strings', 'cats_int64s')]),
  ArrayFeatureExtractor: (op) =>
    op.tensor(op.dtype(), () => [
      ...(op.dims().length > 1 ? op.dims().slice(0, -1) : [1]),
      product(op.dims(1)),
    ]),
  DictVectorizer: (op) => ({
    dtype: op.input(0).container?.element.dtype ?? null,
    shape: [1, listLength(op, 'string_vocabulary', 'int64_vocabulary')],
  }),
  CastMap: (op) => {
    const to = op.text('cast_to', 'TO_FLOAT');
    return {
      dtype: to === 'TO_FLOAT' ? 'float32' : to === 'TO_INT64' ? 'int64' : 'string',
      shape: [1, op.dataSize()],
    };
  },
  ZipMap: (op) => {
    const element: InferredType = {
      ...UNKNOWN,
      container: { kind: 'map', element: { dtype: 'float32', shape: [] } },
    };
    return { ...UNKNOWN, container: { kind: 'sequence', element, length: samples(op) } };
  },
};

export const trainingRules: Rules = {
  // The inputs are a rate, a count, and then groups of equal length. Each output is shaped like its tensor of the first group.
  ...each('Adagrad Adam Momentum', (op) => {
    const tensors = op.inputs.length - 2 - op.node.outputs.length;
    return op.node.outputs.map((_, at) => op.like(2 + (at % tensors)));
  }),
  Gradient: (op) => op.node.outputs.map((_, at) => op.like(at)),
};
