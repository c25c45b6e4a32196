/** What a bug report needs beside the small model. */
import { arch, release, type } from 'node:os';
import { basename } from 'node:path';
import { version } from '../../../../package.json';
import { formatCount } from '../../../base/counts.ts';
import { joinWords, shellOf } from '../../../base/shell-words.ts';
import { isConstantNode } from '../../../model/onnx/constants.ts';
import { indexModel } from '../../../model/onnx/model-index.ts';
import { writeModel, type WriteOptions } from '../../../model/onnx/write-model.ts';
import { formatShapeFlags } from '../../../runtime/profiles/shape-flags.ts';
import { typingArguments } from '../../../runtime/tensorrt/engine/builder-features.ts';
import { parserFlagArguments } from '../../../runtime/tensorrt/library/parser-flags.ts';
import { blocks, code, codeBlock, prose, table } from '../../report/markdown-text.ts';
import { answeredBy } from '../../report/wording.ts';
import type { ReproSummary } from '../contract.ts';
import { outlineOf } from '../outline.ts';
import type { Repro } from './find-repro.ts';

export const WEIGHT_NOTES: Record<Repro['weights'], string> = {
  none: 'It holds no weights.',
  replaced: 'Its weights are not the original ones: they are inputs, or filled with ones.',
  kept: 'It holds weights of the original model.',
};

export function summarizeRepro(repro: Repro, fileName = 'repro.onnx'): ReproSummary {
  const { model, weights } = repro;
  return {
    ...outlineOf(model),
    ops: model.graph.nodes.filter((node) => !isConstantNode(node)).map(({ op }) => op),
    weights,
    text: reproText(repro, fileName),
  };
}

function commands(
  { result, blocker, toolchain: { installation, parserFlags, stronglyTyped, customOps } }: Repro,
  fileName: string,
): string {
  const builds = blocker.stage === 'build';
  const flags = [
    ...(builds && result.build.profile.length > 0 ? formatShapeFlags([result.build.profile]) : []),
    ...parserFlagArguments(parserFlags),
    ...typingArguments(installation, stronglyTyped),
    ...customOps.libraries.map((library) => `--staticPlugins=${basename(library)}`),
  ];
  const nvidia = result.tensorrt?.product === 'tensorrt-rtx' ? 'tensorrt_rtx' : 'trtexec';
  return [
    ['trtscope', 'check', fileName, ...(builds ? ['--build'] : []), ...flags],
    [nvidia, `--onnx=${fileName}`, ...flags, '--skipInference'],
  ]
    .map((words) => joinWords(words, shellOf(process.platform)))
    .join('\n');
}

function reproText(repro: Repro, fileName: string): string {
  const { model, result, blocker } = repro;
  const { nodeCount, inputs, outputs } = outlineOf(model);
  const op = blocker.node === null ? null : indexModel(model).nodes[blocker.node]!.node.op;
  const error = blocker.parserError;
  const opsets = model.opsets.map(({ domain, version: number }) => `${domain || 'ai.onnx'} ${number}`);
  const ports = [
    ...inputs.map((port) => ['Input', port] as const),
    ...outputs.map((port) => ['Output', port] as const),
  ];
  return `${blocks(
    `## ${answeredBy(result)} fails to ${blocker.stage} ${op === null ? 'a model' : prose(op)}`,
    prose(blocker.explanation),
    blocker.modelIsWrong &&
      "The model breaks ONNX's own rules, so this is one for the exporter's makers rather than for NVIDIA.",
    (blocker.message || error) &&
      codeBlock(
        [error && `${error.codeName} in ${error.func} (${error.file}:${error.line})`, blocker.message]
          .filter(Boolean)
          .join('\n'),
      ),
    '### To reproduce',
    `${code(fileName)} has ${formatCount(nodeCount, 'node')}. ${WEIGHT_NOTES[repro.weights]} To load it with trtscope, or with NVIDIA's own tool:`,
    codeBlock(commands(repro, fileName), 'sh'),
    table(
      ['Role', 'Name', 'Type'],
      ports.map(([role, port]) => [role, code(port.name), code(port.type)]),
    ),
    '### Versions',
    table(
      ['Part', 'Version'],
      [
        ['Library', answeredBy(result)],
        ['ONNX', prose(`IR ${model.irVersion}; ${opsets.join(', ')}`)],
        [
          'Exporter',
          prose([model.producerName, model.producerVersion].filter(Boolean).join(' ')) || 'not stated',
        ],
        ['System', prose(`${type()} ${release()} ${arch()}`)],
        ['trtscope', version],
      ],
    ),
  )}\n`;
}

/** Writes the model, and its text beside it as `NAME.onnx.md`. */
export async function saveRepro(repro: Repro, path: string, options: WriteOptions) {
  const written = await writeModel(repro.model, path, {
    ...options,
    notes: reproText(repro, basename(path)),
  });
  return { path: written.path, textPath: `${written.path}.md` };
}
