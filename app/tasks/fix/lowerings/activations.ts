import { decline } from '../../../model/edit/decline.ts';
import { op, type Value } from '../../../model/edit/value.ts';
import { float } from '../../../model/onnx/make.ts';

/** Computes a 16-bit float in FP32, as ONNX Runtime's kernels do. */
export function inFullPrecision(x: Value, compute: (x: Value) => Value): Value {
  return compute(x.dtype === 'float64' ? x : x.cast('float32')).cast(x.dtype);
}

export function gelu(input: Value, approximation: string): Value {
  return inFullPrecision(input, (x) => {
    const gate =
      approximation === 'tanh'
        ? x
            .add(x.mul(x).mul(x).mul(0.044715))
            .mul(Math.sqrt(2 / Math.PI))
            .map('Tanh')
        : x.div(Math.SQRT2).map('Erf');
    return x.mul(gate.add(1)).mul(0.5);
  });
}

export function swish(x: Value, alpha = 1): Value {
  return x.mul(x.mul(alpha).map('Sigmoid'));
}

/** The activation that ONNX Runtime has folded into a Conv or a Gemm. */
export function fusedActivation(
  x: Value,
  name: string,
  [alpha, beta]: readonly (number | undefined)[],
): Value {
  if (name === '') return x;
  if (name === 'Clip') return x.clamp(alpha ?? -Infinity, beta ?? Infinity);
  if (['Relu', 'Tanh', 'Sigmoid', 'Softplus', 'Softsign'].includes(name)) return x.map(name);
  const given = (parameter?: number) => (parameter === undefined ? undefined : float(parameter));
  if (name === 'LeakyRelu' || name === 'Elu') return op(name, [x], { alpha: given(alpha) });
  if (name === 'HardSigmoid') return op(name, [x], { alpha: given(alpha), beta: given(beta) });
  return decline(`it does not know the activation ${name}`);
}
