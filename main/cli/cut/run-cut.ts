import type { Command } from 'commander';
import { existsSync } from 'node:fs';
import { formatCount } from '../../../app/base/counts.ts';
import { AppError } from '../../../app/base/errors.ts';
import { customOutputsOf } from '../../../app/model/declarations/declared-shapes.ts';
import { indexModel } from '../../../app/model/onnx/model-index.ts';
import { modelFiles, refuseToReplace } from '../../../app/model/onnx/protect-model.ts';
import { readModel } from '../../../app/model/onnx/read-model.ts';
import { writeModel } from '../../../app/model/onnx/write-model.ts';
import { inferShapes } from '../../../app/model/shapes/infer.ts';
import { parseWholeNumber } from '../../../app/runtime/profiles/shape-flags.ts';
import { TensorRTWorker } from '../../../app/runtime/tensorrt/worker-client.ts';
import { checkModel } from '../../../app/tasks/check/check-model.ts';
import type { ModelOutline, Piece } from '../../../app/tasks/cut/contract.ts';
import { cutPiece, type CheckedSource, type Source } from '../../../app/tasks/cut/cut-piece.ts';
import { outlineOf } from '../../../app/tasks/cut/outline.ts';
import { findRepro } from '../../../app/tasks/cut/repro/find-repro.ts';
import { saveRepro, WEIGHT_NOTES } from '../../../app/tasks/cut/repro/repro-text.ts';
import { clearProgress, interruption, paint, printable, showProgress, shownPath, warn } from '../terminal.ts';
import { logPrinter, readToolchainOptions } from '../toolchain-options.ts';
import { namedPiece, type Names } from './named-piece.ts';

interface Options extends Names {
  readonly output: string;
  readonly subgraph?: string;
  readonly supported?: boolean;
  readonly repro?: string | true;
  readonly keepWeights?: boolean;
  readonly build?: boolean;
  readonly json?: boolean;
}

/** What `--json` prints. Released: fields may be added, never changed. */
interface CutReport extends ModelOutline {
  readonly schemaVersion: 1;
  readonly output: string;
  readonly warnings: readonly string[];
  readonly repro?: {
    readonly rule: string;
    readonly weights: keyof typeof WEIGHT_NOTES;
    readonly text: string;
  };
}

const MOST_PORTS_PRINTED = 12;

export async function runCut(path: string, command: Command): Promise<void> {
  const options = command.opts<Options>();
  const { output, repro, keepWeights = false, build } = options;
  const needsVerdict = validate(options);
  const toolchain = await readToolchainOptions(command);
  const file = await readModel(path);
  const protect = modelFiles(file);
  await refuseToReplace(output, protect);
  const index = indexModel(file.model);
  const shapes = inferShapes(index, { customOutputs: customOutputsOf(toolchain.customOps.declarations) });
  const signal = interruption();
  using worker = new TensorRTWorker(toolchain, logPrinter(command));

  const checked = async (): Promise<CheckedSource> => {
    await worker.ready(signal);
    const onProgress = ({ text }: { text: string }) => showProgress(`${text}…`);
    const settings = {
      modelPath: file.path,
      toolchain,
      worker,
      build,
      signal,
      onProgress,
      shapes: () => shapes,
    };
    return { index, shapes, check: await checkModel(file.model, settings) };
  };

  const savePiece = async (): Promise<CutReport> => {
    const source: Source = needsVerdict ? await checked() : { index, shapes, check: null };
    const { model, warnings } = cutPiece(source, pieceOf(source, options));
    const written = await writeModel(model, output, { protect, signal });
    return { schemaVersion: 1, output: written.path, ...outlineOf(model), warnings };
  };

  const saveSmallest = async (number: string): Promise<CutReport> => {
    const source = await checked();
    const { causes, blockers } = source.check;
    if (causes.length === 0 && !build)
      throw new AppError(
        'usage',
        'The parser refuses nothing. Add --build to look for an error in the builder.',
      );
    const blocker = blockers[numbered(causes, number, 'cause').blockers[0]!]!;
    const onTry = (count: number) => showProgress(`Trying ${formatCount(count, 'node')}…`);
    const found = await findRepro({
      source,
      blocker,
      keepWeights,
      worker,
      modelPath: file.path,
      signal,
      onTry,
    }).catch((error: unknown) => {
      if (!(error instanceof AppError) || error.code !== 'needs-weights') throw error;
      throw new AppError(error.code, `${error.message} Add --keep-weights if you may share them.`);
    });
    // The text of the small model that is replaced goes with it.
    const mayReplace = (companion: string) => companion.endsWith('.md') && existsSync(output);
    const written = await saveRepro(found, output, { protect, mayReplace, signal });
    const details = { rule: blocker.rule, weights: found.weights, text: written.textPath };
    return {
      schemaVersion: 1,
      output: written.path,
      ...outlineOf(found.model),
      warnings: [],
      repro: details,
    };
  };

  const report = await (repro === undefined ? savePiece() : saveSmallest(repro === true ? '1' : repro));
  clearProgress();
  report.warnings.forEach(warn);
  process.stdout.write(`${options.json ? JSON.stringify(report) : describe(report)}\n`);
}

/** Returns whether the part depends on TensorRT's verdict. */
function validate({ to, from, node, subgraph, supported, repro, keepWeights, build }: Options): boolean {
  const needsVerdict = subgraph !== undefined || repro !== undefined || !!supported;
  if (!needsVerdict && !to && !from && !node) {
    throw new AppError('usage', 'Say what to cut: --to, --from, --node, --subgraph, --supported or --repro.');
  }
  if (keepWeights && repro === undefined)
    throw new AppError('usage', '--keep-weights goes with --repro. Any other part keeps its weights.');
  if (build && !needsVerdict)
    throw new AppError('usage', '--build goes with --subgraph, --supported or --repro.');
  return needsVerdict;
}

function numbered<Item>(items: readonly Item[], text: string, noun: string): Item {
  const item = items[(parseWholeNumber(text) ?? 0) - 1];
  if (item) return item;
  throw new AppError(
    'usage',
    `There is no ${noun} ${text}: the check finds ${formatCount(items.length, noun)}.`,
  );
}

function pieceOf({ index, check }: Source, options: Options): Piece {
  if (options.supported) return { kind: 'supported' };
  if (options.subgraph === undefined) return namedPiece(index, options);
  return { kind: 'nodes', nodes: numbered(check!.subgraphs, options.subgraph, 'subgraph').nodes };
}

function describe({ output, nodeCount, inputs, outputs, repro }: CutReport): string {
  const ports = (role: string, list: ModelOutline['inputs']) => [
    ...list
      .slice(0, MOST_PORTS_PRINTED)
      .map(
        ({ name, type }) => `  ${paint('dim', role)} ${printable(name)}  ${paint('dim', printable(type))}`,
      ),
    ...(list.length > MOST_PORTS_PRINTED ? [`         and ${list.length - MOST_PORTS_PRINTED} more`] : []),
  ];
  return [
    `Wrote ${shownPath(output)}: ${formatCount(nodeCount, 'node')}`,
    ...ports('input ', inputs),
    ...ports('output', outputs),
    ...(repro
      ? [
          `TensorRT gives it the same error (${repro.rule}). ${WEIGHT_NOTES[repro.weights]}`,
          `The text for a bug report is in ${shownPath(repro.text)}`,
        ]
      : []),
  ].join('\n');
}
