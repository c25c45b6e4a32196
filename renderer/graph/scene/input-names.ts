/** What ONNX calls the inputs that are usually constants, shortened to fit in a node. */

const NAMES: Readonly<Record<string, string>> = {
  'Conv ConvTranspose': 'X W B',
  'Gemm MatMul Add Sub Mul Div Mod Equal Less LessOrEqual Greater GreaterOrEqual And Or Xor': 'A B C',
  MatMulInteger: 'A B A_zero B_zero',
  ConvInteger: 'X W X_zero W_zero',
  QLinearConv: 'X X_scale X_zero W W_scale W_zero Y_scale Y_zero B',
  QLinearMatMul: 'A A_scale A_zero B B_scale B_zero Y_scale Y_zero',
  'QuantizeLinear DequantizeLinear': 'X scale zero',
  'LSTM GRU RNN': 'X W R B lengths h0 c0 P',
  'BatchNormalization InstanceNormalization LayerNormalization GroupNormalization RMSNormalization':
    'X scale B mean var',
  'Gather GatherElements GatherND Scatter ScatterElements ScatterND': 'data indices updates',
  'Reshape Expand': 'data shape',
  'Squeeze Unsqueeze ReduceMean ReduceSum ReduceMax ReduceMin ReduceProd ReduceL1 ReduceL2': 'data axes',
  Slice: 'data starts ends axes steps',
  Pad: 'data pads value axes',
  Resize: 'X roi scales sizes',
  NonMaxSuppression: 'boxes scores max IoU score',
  ConstantOfShape: 'shape',
  Clip: 'X min max',
  Where: 'if X Y',
  Range: 'start limit delta',
  Loop: 'trips if',
  Pow: 'X Y',
  PRelu: 'X slope',
  Split: 'data split',
  Tile: 'data repeats',
  'TopK Trilu': 'X K',
  CumSum: 'X axis',
  'Identity Cast Shape Transpose': 'data',
};

const NAMES_OF_OP = new Map(
  Object.entries(NAMES).flatMap(([ops, names]) => ops.split(' ').map((op) => [op, names.split(' ')])),
);

/** Falls back on the input's position. */
export function inputName(op: string, position: number): string {
  return NAMES_OF_OP.get(op)?.[position] ?? `in${position}`;
}
