/** What an operator that TensorRT lacks gives out. It lets the nodes after it be checked, and nothing more. */
import { isStandardDomain } from '../onnx/attributes.ts';
import type { DataType } from '../onnx/data-type.ts';
import type { Node } from '../onnx/model.ts';

/** The element types that a TensorRT tensor can have, in the order of `nvinfer1::DataType`. */
export const TENSORRT_TYPES = [
  'float32',
  'float16',
  'int8',
  'int32',
  'bool',
  'uint8',
  'float8e4m3fn',
  'bfloat16',
  'int64',
  'int4',
] as const satisfies readonly DataType[];

export type TensorRTType = (typeof TENSORRT_TYPES)[number];

/** `nvinfer1::Dims::MAX_DIMS`. */
export const MAX_RANK = 8;

export interface OutputDeclaration {
  /** `in0` is whatever type input 0 has. */
  readonly dtype: TensorRTType | `in${number}`;
  /** Each entry is a `ShapeTerm` as text. */
  readonly shape: readonly string[];
}

export interface Declaration {
  readonly op: string;
  /** Left out, it matches any domain, as TensorRT's own lookup does. */
  readonly domain?: string;
  readonly description?: string;
  /** Values for the attributes that the shapes read and a node may leave out. */
  readonly defaults?: Readonly<Record<string, number | readonly number[]>>;
  readonly outputs: readonly OutputDeclaration[];
}

export type Operator = Pick<Declaration, 'op' | 'domain'>;

/** The input whose type an output takes, or null when the type is spelled out. */
export function typeSource(dtype: OutputDeclaration['dtype']): number | null {
  return /^in\d+$/.test(dtype) ? Number(dtype.slice('in'.length)) : null;
}

function sameDomain(first: string, second: string): boolean {
  return first === second || (isStandardDomain(first) && isStandardDomain(second));
}

/** Of several that match, the last wins: lists run from the shipped declarations to the user's own. */
export function findDeclaration(
  declarations: readonly Declaration[],
  node: Pick<Node, 'op' | 'domain'>,
): Declaration | undefined {
  return declarations.findLast(
    ({ op, domain }) => op === node.op && (domain === undefined || sameDomain(domain, node.domain)),
  );
}

export function declareSameOperator(first: Operator, second: Operator): boolean {
  if (first.op !== second.op) return false;
  if (first.domain === undefined || second.domain === undefined) return first.domain === second.domain;
  return sameDomain(first.domain, second.domain);
}
