import { AppError } from '../../../base/errors.ts';
import { readRange } from '../../../model/onnx/tensor-data.ts';
import { releaseName } from '../installations/installation.ts';
import { SEVERITIES } from '../library/log.ts';
import {
  PARSER_ERROR_CODES,
  type ParseRequest,
  type ParseResult,
  type ParserError,
  type ParserSubgraph,
  type SuppliedWeight,
} from '../library/parse.ts';
import { PARSER_FLAG_NAMES, PARSER_FLAGS, type ParserFlags } from '../library/parser-flags.ts';
import type { NativeParser } from './addon.ts';
import type { WorkerContext } from './context.ts';
import { createBuilder } from './create-builder.ts';
import { prepareCustomOps } from './plugin-requests.ts';

/** An empty network with its parser, freed once the request has been answered. */
export function createParser(context: WorkerContext, stronglyTyped = false): NativeParser {
  createBuilder(context);
  const parser = new context.addon.Parser({ stronglyTyped });
  context.defer(() => parser.dispose());
  return parser;
}

/** Parses into a fresh network. The parser owns the weights, so a build takes it along. */
export function parseModel(
  request: ParseRequest,
  context: WorkerContext,
): { parser: NativeParser; result: ParseResult } {
  const parser = createParser(context, request.stronglyTyped);
  context.stage('plugins');
  prepareCustomOps(context);
  applyFlags(parser, { ...context.toolchain.parserFlags, ...request.parserFlags }, context);

  context.stage('parse');
  const { parsed, subgraphs } = runParser(parser, request, context);
  const lastNode = context.addon.takeLastNode();

  context.stage('tensors');
  const errors = takeErrors(parser);
  const result: ParseResult = {
    parsed,
    errors,
    subgraphs: subgraphs ?? readSubgraphs(parser, context),
    inputs: parser.getInputs(!request.skipShapeTensors),
    outputs: parser.getOutputs(!request.skipShapeTensors),
    layerCount: parser.getNbLayers(),
    vcPluginLibraries: parsed ? parser.getUsedVCPluginLibraries() : [],
    parserFlags: PARSER_FLAG_NAMES.filter((flag) => parser.getFlag(PARSER_FLAGS[flag].bit)),
    lastNode,
  };
  return { parser, result };
}

function lacks({ library }: WorkerContext, what: string): AppError {
  return new AppError('not-in-this-tensorrt', `The parser of ${releaseName(library)} has no ${what}.`);
}

/** One by one, since `setFlags` would also clear defaults that a later release may add. */
function applyFlags(parser: NativeParser, flags: ParserFlags, context: WorkerContext): void {
  for (const flag of PARSER_FLAG_NAMES) {
    const { bit, constant, option } = PARSER_FLAGS[flag];
    if (flags[flag] === false) parser.clearFlag(bit);
    if (!flags[flag]) continue;
    if (!context.library.capabilities.parserFlags.includes(flag)) {
      throw lacks(context, `flag ${constant} (--${option})`);
    }
    parser.setFlag(bit);
  }
  if (flags.reportCapabilityDla) parser.setBuilderConfig();
}

function runParser(
  parser: NativeParser,
  { model, modelPath, method: asked, weights }: ParseRequest,
  context: WorkerContext,
): { parsed: boolean; subgraphs?: ParserSubgraph[] } {
  const { capabilities } = context.library;
  if (!model)
    return { parsed: parser.parseFromFile(modelPath, SEVERITIES.indexOf(context.toolchain.verbosity)) };
  if (weights?.length) {
    if (!capabilities.suppliedWeights) throw lacks(context, 'loadInitializer');
    const loaded =
      parser.loadModelProto(model, modelPath) &&
      weights.every((weight) => parser.loadInitializer(weight.name, readWeight(weight)));
    return { parsed: loaded && parser.parseModelProto() };
  }
  const method = asked ?? (capabilities.supportsModelV2 ? 'supportsModelV2' : 'supportsModel');
  if (method === 'parse') return { parsed: parser.parse(model, modelPath) };
  if (!capabilities[method]) throw lacks(context, method);
  if (method === 'supportsModel') return parser.supportsModel(model, modelPath);
  if (method === 'supportsModelV2') return { parsed: parser.supportsModelV2(model, modelPath) };
  return { parsed: parser.parseWithWeightDescriptors(model) };
}

function readWeight(weight: SuppliedWeight): Uint8Array {
  return 'zeros' in weight ? new Uint8Array(weight.zeros) : readRange(weight);
}

/** Copied out first and then cleared, since the parser's getters add errors of their own to the same list. */
function takeErrors(parser: NativeParser): ParserError[] {
  const errors = Array.from({ length: parser.getNbErrors() }, (_, index): ParserError => {
    const error = parser.getError(index);
    return { ...error, codeName: PARSER_ERROR_CODES[error.code] ?? 'UNKNOWN' };
  });
  parser.clearErrors();
  return errors;
}

function readSubgraphs(parser: NativeParser, { library }: WorkerContext): ParserSubgraph[] {
  if (!library.capabilities.supportsModelV2) return [];
  return Array.from({ length: parser.getNbSubgraphs() }, (_, index) => ({
    nodes: parser.getSubgraphNodes(index),
    supported: parser.isSubgraphSupported(index),
  }));
}
