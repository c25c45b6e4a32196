/** Writes `operator.h`, the one file of a plugin project that is particular to its operator. */
import { cppString } from '../../base/cpp-string.ts';
import { parseOutputs } from '../../model/declarations/bind-declaration.ts';
import type { ParsedOutput } from '../../model/declarations/check-declaration.ts';
import { typeSource, type Declaration, type TensorRTType } from '../../model/declarations/declaration.ts';
import {
  formatTerm,
  partsOf,
  type Expression,
  type Operation,
  type ShapeTerm,
} from '../../model/declarations/expression.ts';
import { stringAttribute } from '../../model/onnx/attributes.ts';
import type { Node } from '../../model/onnx/model.ts';

const TYPE_NAMES: Record<TensorRTType, string> = {
  float32: 'kFLOAT',
  float16: 'kHALF',
  int8: 'kINT8',
  int32: 'kINT32',
  bool: 'kBOOL',
  uint8: 'kUINT8',
  float8e4m3fn: 'kFP8',
  bfloat16: 'kBF16',
  int64: 'kINT64',
  int4: 'kINT4',
};

const OPERATION_NAMES: Record<Operation, string> = {
  '+': 'kSUM',
  '*': 'kPROD',
  max: 'kMAX',
  min: 'kMIN',
  '-': 'kSUB',
  '==': 'kEQUAL',
  '<': 'kLESS',
  floor_div: 'kFLOOR_DIV',
  ceil_div: 'kCEIL_DIV',
};

const MEMBER_TYPES = {
  int: 'int64_t',
  float: 'float',
  string: 'std::string',
  ints: 'std::vector<int64_t>',
  floats: 'std::vector<float>',
} as const;

type MemberKind = keyof typeof MEMBER_TYPES;

interface Member {
  readonly identifier: string;
  readonly kind: MemberKind;
  readonly initial: readonly number[];
  readonly required: boolean;
}

/** These tell the parser how to find and call the plugin, and are not the operator's own. */
const PARSER_ATTRIBUTES = ['plugin_version', 'plugin_namespace', 'tensorrt_plugin_shape_input_indices'];

/** By attribute name: those of the model's nodes, and those that the shapes read. */
function membersOf(declaration: Declaration, nodes: readonly Node[]): Map<string, Member> {
  const kinds = new Map<string, MemberKind>();
  for (const { name, type } of nodes.flatMap((node) => node.attributes)) {
    const isList = kinds.get(name) === `${type}s`;
    if (type in MEMBER_TYPES && !isList && !PARSER_ATTRIBUTES.includes(name))
      kinds.set(name, type as MemberKind);
  }
  const defaults = new Map(Object.entries(declaration.defaults ?? {}));
  const read = new Set<string>();
  for (const part of parseOutputs(declaration).flatMap(({ terms }) => terms.flatMap(partsOf))) {
    if (part.kind !== 'attribute') continue;
    read.add(part.name);
    const known = kinds.get(part.name);
    const isList = part.index !== null || Array.isArray(defaults.get(part.name)) || !!known?.endsWith('s');
    kinds.set(part.name, `${known?.startsWith('float') ? 'float' : 'int'}${isList ? 's' : ''}`);
  }
  const members = new Map<string, Member>();
  const taken = new Set<string>();
  for (const [name, kind] of kinds) {
    // The prefix keeps it clear of keywords and macros.
    const words = name.match(/[A-Za-z\d]+/g) ?? ['Attribute'];
    const stem = `m${words.map((word) => word[0]!.toUpperCase() + word.slice(1)).join('')}`;
    let identifier = stem;
    for (let count = 2; taken.has(identifier); count++) identifier = `${stem}_${count}`;
    taken.add(identifier);
    const initial = read.has(name) ? [defaults.get(name) ?? []].flat() : [];
    members.set(name, { identifier, kind, initial, required: read.has(name) && !defaults.has(name) });
  }
  return members;
}

/** The parser wants as many outputs of a plugin as its node has, so optional ones that the model lacks are left off. */
function outputsOf(declaration: Declaration, nodes: readonly Node[]): ParsedOutput[] {
  const declared = parseOutputs(declaration);
  if (nodes.length === 0) return declared;
  const named = nodes.reduce((most, node) => Math.max(most, node.outputs.findLastIndex(Boolean) + 1), 1);
  const parts = declared.slice(0, named).flatMap(({ terms }) => terms.flatMap(partsOf));
  return declared.slice(
    0,
    Math.max(named, ...parts.map((part) => (part.kind === 'size' ? part.output + 1 : 0))),
  );
}

function cppSize(expression: Expression, members: ReadonlyMap<string, Member>): string {
  const pair = (first: Expression, second: Expression) =>
    `${cppSize(first, members)}, ${cppSize(second, members)}`;
  switch (expression.kind) {
    case 'constant':
      return `shapes.constant(${expression.value})`;
    case 'axis':
      return `shapes.axis(${expression.input}, ${expression.axis})`;
    case 'attribute': {
      const { identifier, kind } = members.get(expression.name)!;
      const member = `attributes.${identifier}`;
      if (kind.endsWith('s')) return `shapes.constant(element(${member}, ${expression.index ?? 0}))`;
      return `shapes.constant(${kind === 'float' ? `static_cast<int64_t>(${member})` : member})`;
    }
    case 'operation':
      return `shapes.operation(DimensionOperation::${OPERATION_NAMES[expression.operation]}, ${pair(expression.left, expression.right)})`;
    case 'size':
      return `shapes.size(${expression.output}, ${pair(expression.opt, expression.upper)})`;
  }
}

function cppRun(term: ShapeTerm, members: ReadonlyMap<string, Member>): string {
  if (term.kind !== 'axes') return `{${cppSize(term, members)}}`;
  return `shapes.axes(${term.input}, ${term.from}${term.to === null ? '' : `, ${term.to}`})`;
}

/** `nodes` are the operator's nodes in a model, if there is one. They give it its other attributes. */
export function operatorHeader(declaration: Declaration, nodes: readonly Node[]): string {
  const members = membersOf(declaration, nodes);
  const outputs = outputsOf(declaration, nodes);
  const lookup = (name: string) => nodes[0] && stringAttribute(nodes[0], name);
  const lines = (rows: string[]) => rows.map((row) => `${row}\n`).join('');
  const fields = [...members.values()].map(
    ({ kind, identifier, initial }) => `  ${MEMBER_TYPES[kind]} ${identifier}{${initial.join(', ')}};`,
  );
  const visits = [...members].map(
    ([name, { identifier, required }]) =>
      `    visit(${cppString(name)}, ${identifier}, Need::${required ? 'kRequired' : 'kOptional'});`,
  );
  const types = outputs.map(({ dtype }, position) => {
    const source = typeSource(dtype);
    const type = source === null ? `DataType::${TYPE_NAMES[dtype as TensorRTType]}` : `inputs.at(${source})`;
    return `  outputs[${position}] = ${type};`;
  });
  const shapes = outputs.flatMap(({ terms }, position) => [
    `  outputs[${position}] = Shapes::join({`,
    ...terms.map((term) => `      ${cppRun(term, members)},  // ${formatTerm(term)}`),
    '  });',
  ]);
  return `// The operator, as declaration.json declares it.
#pragma once

#include "shapes.h"

namespace plugin {

using nvinfer1::DataType;
using nvinfer1::DimensionOperation;

// The parser matches these with the node's operator and its attributes plugin_version and plugin_namespace.
constexpr char const* kName = ${cppString(declaration.op)};
constexpr char const* kVersion = ${cppString(lookup('plugin_version') ?? '1')};
constexpr char const* kNamespace = ${cppString(lookup('plugin_namespace') ?? '')};

// The node must name each of them, even one that only holds a size.
constexpr int32_t kOutputCount = ${outputs.length};

enum class Need { kRequired, kOptional };

// To add one, give it a member and a line in forEach. It is then read from the node and saved in the engine.
struct Attributes {
${lines(fields)}
  template <typename Visit>
  void forEach([[maybe_unused]] Visit visit) {
${lines(visits)}  }
};

inline void outputTypes([[maybe_unused]] std::vector<DataType> const& inputs, DataType* outputs) {
${lines(types)}}

inline void outputShapes([[maybe_unused]] Attributes const& attributes, [[maybe_unused]] Shapes& shapes,
                         nvinfer1::DimsExprs* outputs) {
${lines(shapes)}}

}  // namespace plugin
`;
}
