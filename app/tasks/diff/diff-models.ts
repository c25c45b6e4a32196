/** What changed from one model to another. */
import { setImmediate } from 'node:timers/promises';
import { matchModels } from '../../model/match/match-models.ts';
import { UNPAIRED } from '../../model/match/pairing.ts';
import { isConstantNode } from '../../model/onnx/constants.ts';
import { ModelFileError } from '../../model/onnx/file-fault.ts';
import type { ModelFile } from '../../model/onnx/model-file.ts';
import { type NodeEntry, nodeLabel } from '../../model/onnx/model-index.ts';
import type { Model } from '../../model/onnx/model.ts';
import { readModelOrFault } from '../../model/onnx/read-model.ts';
import type { ChangeKind, Detail, ModelChange, ModelDiff } from './contract.ts';
import { nearNodes } from './near-nodes.ts';
import { NodeComparer } from './node-comparer.ts';
import { scopeChanges } from './scope-changes.ts';
import { WeightComparer } from './weight-comparer.ts';

export interface DiffOptions {
  readonly signal?: AbortSignal;
  /** The share of the nodes that has been compared, from 0 to 1. */
  readonly onProgress?: (fraction: number) => void;
}

/** How long the comparison may keep the process from answering. */
const BREATH_MS = 50;

/** With two files, a fault must say which one it is in. */
export async function readOtherModel(path: string): Promise<ModelFile> {
  const file = await readModelOrFault(path);
  if ('model' in file) return file;
  throw new ModelFileError({ ...file, explanation: `${path}: ${file.explanation}` });
}

export async function diffModels(before: Model, after: Model, options: DiffOptions = {}): Promise<ModelDiff> {
  let [fraction, lastBreath] = [0, 0];
  async function breathe(): Promise<void> {
    if (performance.now() - lastBreath < BREATH_MS) return;
    options.onProgress?.(fraction);
    await setImmediate(undefined, { signal: options.signal });
    lastBreath = performance.now();
  }
  await breathe();
  const match = matchModels(before, after);
  await breathe();
  const [{ index: first }, { index: second }] = match.sides;
  const weights = new WeightComparer(breathe);
  const comparer = new NodeComparer(match, weights);
  const outside = await scopeChanges(match, comparer);
  const near = [nearNodes(match, 0), nearNodes(match, 1)] as const;

  const changes: ModelChange[] = [];
  const report = (kind: ChangeKind, entry: NodeEntry, details: readonly Detail[]) => {
    const side = kind === 'added' ? 1 : 0;
    changes.push({
      kind,
      subject: 'node',
      name: nodeLabel(entry),
      op: entry.node.op,
      scope: match.sides[side].index.scopes[entry.scope]!.path,
      before: side ? null : entry.id,
      after: side ? entry.id : kind === 'changed' ? match.nodes.forward[entry.id]! : null,
      near: kind === 'changed' ? null : near[side][entry.id]!,
      details,
    });
  };
  // The value of a Constant is reported where it is read, as an initializer's is, so Constants come last.
  const isReported = ({ node, outputs }: NodeEntry, side: 0 | 1) =>
    isConstantNode(node) && comparer.comparedConstants[side].has(outputs[0]!);
  const ordered = [false, true].flatMap((last) =>
    first.nodes.filter(({ node }) => isConstantNode(node) === last),
  );
  let [sameNodes, renamedNodes] = [0, 0];
  for (const [at, entry] of ordered.entries()) {
    fraction = at / ordered.length;
    await breathe();
    const partner = second.nodes[match.nodes.forward[entry.id]!];
    const details = partner && !isReported(entry, 0) ? await comparer.compare(entry, partner) : [];
    if (partner && partner.node.name !== entry.node.name) renamedNodes++;
    if (details.length) report('changed', entry, details);
    else if (partner || isReported(entry, 0)) sameNodes++;
    else report('removed', entry, [wiring(entry)]);
  }
  for (const entry of second.nodes)
    if (match.nodes.backward[entry.id] === UNPAIRED && !isReported(entry, 1))
      report('added', entry, [wiring(entry)]);

  const placeOf = (change: ModelChange) => change.before ?? change.near ?? first.nodes.length;
  changes.sort((a, b) => placeOf(a) - placeOf(b));
  return { changes: [...outside, ...changes], sameNodes, renamedNodes, notCompared: weights.notCompared };
}

function wiring({ node }: NodeEntry): Detail {
  const listed = (names: readonly string[]) => {
    const given = names.filter(Boolean);
    return (
      given.slice(0, 6).join(', ') + (given.length > 6 ? ` and ${given.length - 6} more` : '') || 'nothing'
    );
  };
  return {
    aspect: 'connection',
    text: `It reads ${listed(node.inputs)}, and writes ${listed(node.outputs)}.`,
  };
}
