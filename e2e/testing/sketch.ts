/** Test models in a few lines. Outputs get the types that inference gives them. */
import { elementCount, isFloat, type DataType } from '../../app/model/onnx/data-type.ts';
import {
  makeModel,
  makeNode,
  makeTensor,
  tensorInfo,
  type AttributeInput,
} from '../../app/model/onnx/make.ts';
import { indexModel, MAIN_SCOPE } from '../../app/model/onnx/model-index.ts';
import type { Dim, Model, Node, Tensor, ValueInfo } from '../../app/model/onnx/model.ts';
import { inferShapes } from '../../app/model/shapes/infer.ts';
import { toValueType } from '../../app/model/shapes/types/inferred-type.ts';
import { seededRandom } from '../../app/runtime/data/seeded-inputs.ts';

/** Each method returns the name of the tensor that it adds. */
export class Sketch {
  private readonly nodes: Node[] = [];
  private readonly inputs: ValueInfo[] = [];
  private readonly initializers: Tensor[] = [];

  input(shape: readonly Dim[], dtype: DataType = 'float32', name = `input${this.inputs.length}`): string {
    this.inputs.push(tensorInfo(name, dtype, shape));
    return name;
  }

  /** One number makes a scalar, and a list a vector. */
  constant(values: number | readonly number[], dtype: DataType = 'float32'): string {
    return this.stored(dtype, typeof values === 'number' ? [] : [values.length], [values].flat());
  }

  ints(...values: number[]): string {
    return this.constant(values, 'int64');
  }

  /** Seeded, and evenly spread from `low` up to `high`. */
  weights(dims: readonly number[], dtype: DataType = 'float32', low = -1, high = 1): string {
    const random = seededRandom(this.initializers.length, dtype);
    const element = () => low + random() * (high - low);
    const values = Array.from({ length: elementCount(dims) }, () =>
      isFloat(dtype) ? element() : Math.floor(element()),
    );
    return this.stored(dtype, dims, values);
  }

  /** `op` may have its domain in front: `com.microsoft.Gelu`. */
  node(op: string, inputs: readonly string[], attributes: Record<string, AttributeInput> = {}): string {
    return this.multiple(1, op, inputs, attributes)[0]!;
  }

  multiple(
    count: number,
    op: string,
    inputs: readonly string[],
    attributes: Record<string, AttributeInput> = {},
  ): string[] {
    const parts = op.split('.');
    const type = parts.pop()!;
    const name = `${type.toLowerCase()}${this.nodes.length}`;
    const outputs = Array.from({ length: count }, (_, position) => `${name}_out${position}`);
    this.nodes.push(makeNode(type, inputs, outputs, attributes, { name, domain: parts.join('.') }));
    return outputs;
  }

  model(outputs: readonly string[], opset: number): Model {
    const { nodes, inputs, initializers } = this;
    const model = makeModel({ nodes, inputs, initializers }, { opset });
    const index = indexModel(model);
    const { types } = inferShapes(index);
    const typed = outputs.map((name) => {
      const type = toValueType(types[index.scopes[MAIN_SCOPE]!.tensorsByName.get(name)!]!);
      return type ? { name, type } : tensorInfo(name, 'float32');
    });
    return { ...model, graph: { ...model.graph, outputs: typed } };
  }

  stored(dtype: DataType, dims: readonly number[], values: readonly number[]): string {
    const name = `weights${this.initializers.length}`;
    this.initializers.push(makeTensor(name, dtype, dims, values));
    return name;
  }
}

export type Drawing = (sketch: Sketch) => string | readonly string[];

/** `sketch((s) => s.node('Relu', [s.input([2, 3])]))` */
export function sketch(draw: Drawing, opset = 18): Model {
  const drawn = new Sketch();
  return drawn.model([draw(drawn)].flat(), opset);
}
