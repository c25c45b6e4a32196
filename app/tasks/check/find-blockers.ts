/** Finds every blocker of the parser: leaves out what failed and parses again, until nothing new fails. */
import { flatten } from '../../model/edit/inline.ts';
import type { NodeId } from '../../model/onnx/model-index.ts';
import type { Node } from '../../model/onnx/model.ts';
import type { Outcome } from '../../runtime/tensorrt/library/outcome.ts';
import type { ParseResult } from '../../runtime/tensorrt/library/parse.ts';
import { firstFailing } from './bisect.ts';
import type { CheckContext } from './check-context.ts';
import { DEAD_BRANCH } from './check-state.ts';
import { doubtAbout, gatherEvidence, judge, record, type Judgement } from './judge.ts';
import { likeNodes } from './like-nodes.ts';
import { complainsOfNoGpu, fingerprint } from './noise.ts';
import { parseWhole, wholeTrial } from './parse-whole.ts';
import { placeErrors, type PlacedRefusal } from './place-errors.ts';
import type { Blocker, UncheckedReason } from './result/contract.ts';
import { cycleRule, explainCycle } from './rules/graph.ts';
import { standInFor } from './stand-ins.ts';
import { sweepStatically } from './static-sweep.ts';
import { cutProbe, cutTrial, type Trial } from './trial.ts';

/** Each round finds at least one more kind of fault, so only a model of random nodes comes near this. */
const MAX_ROUNDS = 200;

const NEEDS_GPU: UncheckedReason = {
  kind: 'needs-gpu',
  text: 'TensorRT imports this operator through a plugin that it can create only with an NVIDIA driver. Check the model on a machine with a GPU.',
  node: null,
};

/** `first` is what the parser said of the model as it is, if it was asked. Resolves to whether the search was finished. */
export function findBlockers(context: CheckContext, first: Outcome<ParseResult> | null): Promise<boolean> {
  return new BlockerSearch(context).run(first);
}

class BlockerSearch {
  private readonly checkState;
  /** Refused nodes that a stand-in plugin takes the place of; null once that was refused too. */
  private readonly standIns = new Map<NodeId, Node | null>();

  constructor(private readonly context: CheckContext) {
    this.checkState = context.checkState;
  }

  async run(first: Outcome<ParseResult> | null): Promise<boolean> {
    const { context, checkState } = this;
    const asItIs = checkState.facts;
    const functions = asItIs.index.model.functions.map(({ name }) => name);
    const working = flatten(asItIs.index, await context.queries.builtIn(functions));
    if (working.index !== asItIs.index) checkState.continueOn(context.factsOf(working));
    this.recordCycles(first);
    // A trial with nothing left out is the model itself, so the first answer serves as its answer.
    if (first && working.sameIds) await this.absorb(wholeTrial(checkState.facts.index), first, true);
    this.tell('Checking the operators and attributes of the other nodes');
    await sweepStatically(context);
    const finished = await this.parseUntilClean();
    if (first && !working.sameIds) {
      // What goes wrong only with the functions in place is still the parser's verdict on the model.
      const blamed = new Set(checkState.findings.flatMap(({ node, owners }) => [node, ...owners]));
      const open = checkState.findings.length === 0 && checkState.answers.setAside.size === 0;
      for (const refusal of placeErrors(asItIs, wholeTrial(asItIs.index), first)) {
        const node = refusal.node ?? refusal.suspect ?? null;
        const missed = refusal.node !== null && !blamed.has(node) && !this.needsGpu(refusal, first);
        if (open || missed)
          record(context, judge(context, { ...refusal, node }, asItIs), refusal.crash ? 'crash' : 'parser');
      }
    }
    return finished;
  }

  private async parseUntilClean(): Promise<boolean> {
    const { context, checkState } = this;
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const trial = this.cut();
      checkState.answers.skipped = trial.skipped;
      const text = checkState.findings.length ? 'Parsing again without the refused nodes' : 'Parsing';
      this.tell(text);
      const outcome = await parseWhole(context, trial, text);
      if (outcome.value?.errors.length === 0) {
        this.markDeadBranches();
        return true;
      }
      if (!(await this.absorb(trial, outcome))) break;
    }
    checkState.rest = {
      kind: 'not-reached',
      text: 'The parser stops before this node, at a fault that the check cannot get past. Correct that fault first.',
      node: null,
    };
    return false;
  }

  private cut(alsoLeaveOut?: ReadonlySet<NodeId>): Trial {
    const { facts, answers } = this.checkState;
    const replacements = new Map<NodeId, Node>();
    for (const id of answers.refused) {
      const standIn = this.standIns.has(id) ? this.standIns.get(id) : standInFor(this.context, id);
      if (!standIn || alsoLeaveOut?.has(id)) continue;
      this.standIns.set(id, standIn);
      replacements.set(id, standIn);
    }
    const leaveOut = (id: NodeId) => answers.isLeftOut(id) || !!alsoLeaveOut?.has(id);
    return cutTrial(facts, { ...answers, leaveOut, replacements });
  }

  /** Resolves to whether anything more can be left out for the next round. */
  private async absorb(trial: Trial, outcome: Outcome<ParseResult>, isFirst = false): Promise<boolean> {
    const { answers, facts } = this.checkState;
    const size = () =>
      answers.refused.size + answers.setAside.size + answers.badTensors.size + answers.badOutputs.size;
    const before = size();
    let withdrew = false;
    const refusals = placeErrors(facts, trial, outcome);
    for (const found of refusals) {
      if (found.node !== null && this.standIns.get(found.node)) {
        this.standIns.set(found.node, null);
        withdrew = true;
        continue;
      }
      const placed = found.node !== null || found.tensor !== undefined;
      // The rounds to come will meet it again if it is more than the cycles, or the other errors, that are known.
      if (!placed && (size() > before || (isFirst && answers.refused.size))) continue;
      const refusal = placed ? found : { ...found, node: await this.locate(trial, found) };
      const foundBy = found.crash ? 'crash' : placed ? 'parser' : 'bisection';
      const judgement = this.decide(refusal, trial, outcome, foundBy);
      if (refusals.length === 1 && refusal.node !== null)
        await this.probeLikeNodes(refusal.node, judgement, trial);
    }
    return withdrew || size() > before;
  }

  private decide(
    refusal: PlacedRefusal,
    trial: Trial,
    outcome: Outcome<ParseResult>,
    foundBy: Blocker['foundBy'],
  ): Judgement {
    const { answers, facts } = this.checkState;
    const { node, tensor } = refusal;
    const judgement = judge(this.context, refusal);
    const doubt = this.needsGpu(refusal, outcome) ? NEEDS_GPU : doubtAbout(judgement, trial);
    if (doubt && node !== null) {
      answers.setAside.set(node, doubt);
      return judgement;
    }
    if (tensor !== undefined) (refusal.asOutput ? answers.badOutputs : answers.badTensors).add(tensor);
    const { readers = [], producer = null } = facts.index.tensors[tensor ?? -1] ?? {};
    const related = refusal.asOutput && producer !== null ? [producer] : readers;
    if (tensor === undefined || !trial.stubs.has(tensor)) record(this.context, judgement, foundBy, related);
    return judgement;
  }

  /** TensorRT-RTX has this plugin, and says that it has not when there is no driver to create it with. */
  private needsGpu({ message }: PlacedRefusal, { log }: Outcome<ParseResult>): boolean {
    return /ROIAlign plugin was not found/.test(message) && complainsOfNoGpu(log);
  }

  /** An error from an importer stops the parse, so each node of the same kind would cost a parse of its own. */
  private async probeLikeNodes(node: NodeId, witness: Judgement, trial: Trial): Promise<void> {
    const { answers, facts } = this.checkState;
    if (
      /^check|Check(er|Helper)$/.test(witness.evidence.refusal.error?.func ?? '') &&
      witness.rule.id !== 'uint8-tensor'
    )
      return;
    const open = trial.nodes.filter((id) => !answers.imported[id] && !answers.isLeftOut(id));
    const groups = likeNodes(facts, node, open);
    if (groups.length) this.tell(`Asking about the other ${witness.evidence.op} nodes`);
    for (const group of groups) {
      for (const id of group) {
        const probe = cutProbe(facts, id);
        const outcome = probe && (await this.context.queries.parse(probe.model, { isProbe: true }));
        const [found] = outcome ? placeErrors(facts, probe, outcome) : [];
        if (!found || found.tensor !== undefined) break;
        const refusal = { ...found, node: id };
        const judgement = judge(this.context, refusal);
        if (judgement.rule.id !== witness.rule.id || doubtAbout(judgement, probe!)) break;
        this.decide(refusal, probe!, outcome!, 'probe');
      }
    }
  }

  /** Finds the node behind an error or a crash that names none. Null when the model draws it with no nodes at all. */
  private async locate(trial: Trial, refusal: PlacedRefusal): Promise<NodeId | null> {
    const { facts } = this.checkState;
    const recurs = async (piece: Trial) => {
      const outcome = await this.context.queries.parse(piece.model, { isProbe: true });
      if (refusal.crash) return !!outcome.crash;
      return !!outcome.value?.errors.some(({ desc }) => fingerprint(desc) === fingerprint(refusal.message));
    };
    const { suspect, crash } = refusal;
    // Each trial of a hang would take as long as the first.
    if (suspect !== undefined && crash?.kind === 'hang') return suspect;
    const probe = suspect === undefined ? null : cutProbe(facts, suspect);
    if (probe && (await recurs(probe))) return suspect!;
    const nodes = facts
      .importOrder()
      .filter((id) => !this.checkState.answers.isLeftOut(id) && !trial.skipped.has(id));
    if (!(await recurs(this.cut()))) return null;
    const count = await firstFailing(-1, nodes.length, (length, fraction) => {
      this.context.tell({
        stage: 'locate',
        text: 'Looking for the node that causes an error',
        fraction,
      });
      return recurs(this.cut(new Set(nodes.slice(length))));
    });
    return nodes[count - 1] ?? null;
  }

  /** The parser's message names no node of a cycle, and a cycle that a stub happened to cut would go unseen. */
  private recordCycles(first: Outcome<ParseResult> | null): void {
    const { facts, answers } = this.checkState;
    const error = first?.value?.errors.find(({ desc }) => desc.includes('topologically'));
    for (const { id } of facts.index.scopes) {
      for (const cycle of facts.order(id).cycles) {
        const members = cycle.toSorted((a, b) => a - b);
        if (facts.isDead(id) || members.some((member) => answers.refused.has(member))) continue;
        const evidence = gatherEvidence(this.context, {
          stage: 'parse',
          message: error?.desc ?? '',
          node: members[0]!,
          error,
        });
        record(
          this.context,
          { evidence, rule: cycleRule, diagnosis: explainCycle(evidence, members) },
          'reader',
          members,
        );
        for (const member of members) answers.refused.add(member);
      }
    }
  }

  /** The dead branch of an If that was left out is in no trial, so no parse says that it was passed over. */
  private markDeadBranches(): void {
    const { facts, answers } = this.checkState;
    for (const { id, nodes } of facts.index.scopes) {
      if (!facts.isDead(id)) continue;
      for (const node of nodes) if (!answers.imported[node]) answers.passedOver.set(node, DEAD_BRANCH);
    }
  }

  private tell(text: string): void {
    this.context.tell({ stage: 'parse', text, fraction: null }, 'news');
  }
}
