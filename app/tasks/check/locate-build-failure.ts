/** Finds the node behind a failed build: from the log if it names one, and otherwise by building parts of the model. */
import { MAIN_SCOPE, type NodeId, type ScopeId } from '../../model/onnx/model-index.ts';
import { findEnd } from './bisect.ts';
import { locateInLog } from './locate-in-log.ts';
import { fingerprint } from './noise.ts';
import type { Blocker } from './result/contract.ts';
import type { Facts } from './rules/facts.ts';
import type { BuildFailure, TrialBuilder } from './trial-builder.ts';
import type { Trial } from './trial.ts';

export interface Place {
  readonly node: NodeId | null;
  readonly foundBy: Blocker['foundBy'];
  readonly related: readonly NodeId[];
  /** Another than was asked about, when a body fails on its own for a plainer reason than its owner does. */
  readonly failure: BuildFailure;
}

export class FailureLocator {
  constructor(
    private readonly facts: Facts,
    private readonly builder: TrialBuilder,
    /** The trial that failed, without some more nodes. */
    private readonly cut: (without: ReadonlySet<NodeId>) => Trial,
  ) {}

  /** `dropped` are left out of every piece. An If or a Loop that is found is searched in turn, body by body. */
  async locate(
    trial: Trial,
    failure: BuildFailure,
    scope: ScopeId = MAIN_SCOPE,
    dropped: readonly NodeId[] = [],
  ): Promise<Place> {
    const { facts } = this;
    const { nodes } = facts.index;
    const kept = new Set(trial.nodes);
    const clue = locateInLog(facts, failure.errors);
    if (clue.node !== null && kept.has(clue.node))
      return { node: clue.node, foundBy: 'log', related: [], failure };

    const members = scope === MAIN_SCOPE ? trial.top : facts.order(scope).order.filter((id) => kept.has(id));
    const withBodies = (id: NodeId) => [...nodes[id]!.bodies.flatMap((body) => facts.importOrder(body)), id];
    const after = (count: number) => [...dropped, ...members.slice(count).flatMap(withBodies)];
    const among = clue.among.filter((id) => kept.has(id));
    const ends = among
      .map((id) => members.findIndex((member) => member === id || facts.ownersOf(id).includes(member)))
      .filter((at) => at >= 0);
    let hasRecurred = false;
    const recurs = async (start: number, end: number, fraction: number) => {
      const without = new Set([...members.slice(0, start).flatMap(withBodies), ...after(end)]);
      const again = await this.failureOf(this.cut(without), failure, fraction);
      const same = !!again && isSame(again, failure);
      hasRecurred ||= same;
      return same;
    };
    const count = await findEnd(members.length, ends, recurs);
    // With no piece failing, the search ends on the last node whether or not that is at fault.
    if (!hasRecurred && members.length > 1 && !(await recurs(0, members.length, 1))) {
      return { node: null, foundBy: 'bisection', related: among, failure };
    }
    const node = members[count - 1] ?? null;

    const bodies = node === null ? [] : nodes[node]!.bodies;
    for (const body of bodies) {
      const without = [
        ...after(count),
        node!,
        ...bodies.flatMap((other) => (other === body ? [] : facts.importOrder(other))),
      ];
      const piece = this.cut(new Set(without));
      const own = await this.failureOf(piece, failure, null);
      // On its own a body has stubs for inputs, whose sizes are guesses.
      if (!own || (!isSame(own, failure) && this.builder.mayBeOfSizes(own))) continue;
      const place = await this.locate(piece, own, body, without);
      if (place.node !== null) return place;
    }
    return { node, foundBy: failure.crash ? 'crash' : 'bisection', related: among, failure };
  }

  private failureOf(
    piece: Trial,
    { crash, choice }: BuildFailure,
    fraction: number | null,
  ): Promise<BuildFailure | null> {
    const text = `Looking for the node that ${crash ? 'crashes' : 'fails in'} the builder`;
    return this.builder.failureOf(piece, choice, { stage: 'locate', text, fraction });
  }
}

/** Only the same failure counts in a bisection: a cut can bring about others, which are no fault of the model. */
export function isSame(first: BuildFailure, second: BuildFailure): boolean {
  if (first.crash || second.crash) return first.crash?.kind === second.crash?.kind;
  return fingerprint(first.errors) === fingerprint(second.errors);
}
