import { elementCount, type DataType } from '../../model/onnx/data-type.ts';
import { makeNode, makeTensor, type AttributeInput } from '../../model/onnx/make.ts';
import type { Node, Tensor } from '../../model/onnx/model.ts';

/** Collects the nodes and seeded weights of a sample, named as PyTorch's exporter names them. */
export class Network {
  readonly nodes: Node[] = [];
  readonly initializers: Tensor[] = [];
  private seed = 1;

  /** Returns the output's name. */
  add(
    scope: string,
    op: string,
    inputs: string[],
    attributes: Record<string, AttributeInput> = {},
    output?: string,
  ): string {
    const [type, domain = ''] = op.split('::').reverse();
    const name = this.nextName(scope, op);
    const result = output ?? `${name}_output_0`;
    this.nodes.push(makeNode(type!, inputs, [result], attributes, { name, domain }));
    return result;
  }

  addMany(scope: string, op: string, inputs: string[], count: number): string[] {
    const name = this.nextName(scope, op);
    const outputs = Array.from({ length: count }, (_, at) => `${name}_output_${at}`);
    this.nodes.push(makeNode(op, inputs, outputs, {}, { name }));
    return outputs;
  }

  constant(name: string, dtype: DataType, dims: number[], values: ArrayLike<number> | number): string {
    this.initializers.push(makeTensor(name, dtype, dims, values));
    return name;
  }

  /** Bell-shaped values within ±`range`. */
  weights(name: string, dims: number[], range: number, dtype: DataType = 'float32'): string {
    const uniform = () => (this.seed = (this.seed * 48271) % 0x7fffffff) / 0x7fffffff;
    const values = Array.from(
      { length: elementCount(dims) },
      () => ((uniform() + uniform() + uniform()) / 1.5 - 1) * range,
    );
    return this.constant(name, dtype, dims, values);
  }

  conv(scope: string, input: string, from: number, to: number, kernel: number, stride = 1): string {
    const prefix = scope.replaceAll('/', '.');
    const weight = this.weights(
      `${prefix}.weight`,
      [to, from, kernel, kernel],
      4 / Math.sqrt(from * kernel ** 2),
    );
    const pad = (kernel - 1) / 2;
    const attributes = {
      kernel_shape: [kernel, kernel],
      pads: [pad, pad, pad, pad],
      strides: [stride, stride],
    };
    return this.add(scope, 'Conv', [input, weight, this.weights(`${prefix}.bias`, [to], 0.1)], attributes);
  }

  linear(scope: string, input: string, from: number, to: number, output?: string): string {
    const prefix = scope.replaceAll('/', '.');
    const weight = this.weights(`${prefix}.weight`, [to, from], 3 / Math.sqrt(from));
    return this.add(
      scope,
      'Gemm',
      [input, weight, this.weights(`${prefix}.bias`, [to], 0.1)],
      { transB: 1 },
      output,
    );
  }

  private nextName(scope: string, op: string): string {
    const base = `/${scope}/${op.split('::').at(-1)}`;
    const earlier = this.nodes.filter(({ name }) => name.replace(/_\d+$/, '') === base).length;
    return earlier ? `${base}_${earlier}` : base;
  }
}
