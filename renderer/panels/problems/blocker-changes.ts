import type { CheckResult } from '../../../app/check/contract.ts';
import { nodeStatus } from '../../../app/check/result.ts';
import type { ModelGraph } from '../../../app/view/contract.ts';
import { nodeKey, tensorKey } from '../../stores/carry-selection.ts';
import { nodeName } from '../../stores/model-view.ts';
import type { Selection } from '../../stores/selection.ts';
import { placeOf } from './blocker-place.ts';

export interface Checked {
  readonly graph: ModelGraph;
  readonly result: CheckResult;
}

export interface ChangedBlocker {
  readonly cause: string;
  /** The node's or the tensor's name; empty for the whole model. */
  readonly subject: string;
  /** Tells that node or tensor from the others in every revision. */
  readonly key: string;
  /** In its own revision. */
  readonly place: Selection | null;
}

export interface BlockerChanges {
  readonly went: readonly ChangedBlocker[];
  readonly came: readonly ChangedBlocker[];
  /** No longer reported, but only because their nodes now have no verdict. */
  readonly hidden: readonly ChangedBlocker[];
}

function blockersByKey({ graph, result }: Checked, withBuild: boolean): Map<string, ChangedBlocker> {
  const blockers = result.blockers.filter(({ stage }) => withBuild || stage !== 'build');
  return new Map(
    blockers.map((blocker) => {
      const {
        rule,
        node,
        tensors: [tensor],
        cause,
      } = blocker;
      const [key, subject] =
        node !== null
          ? [nodeKey(graph, node), nodeName(graph, node)]
          : tensor !== undefined
            ? [tensorKey(graph, tensor), graph.tensors[tensor]!.name]
            : ['', ''];
      return [
        `${rule}\0${key}`,
        { cause: result.causes[cause]?.title ?? rule, subject, key, place: placeOf(blocker) },
      ];
    }),
  );
}

/** A build failure counts only if both versions were built: one that was not looked for has not gone. */
export function compareBlockers(before: Checked, after: Checked): BlockerChanges {
  const withBuild = [before, after].every(({ result }) =>
    ['builds', 'blocked'].includes(result.build.outcome),
  );
  const old = blockersByKey(before, withBuild);
  const now = blockersByKey(after, withBuild);
  const onlyIn = (these: typeof old, those: typeof old) =>
    [...these].flatMap(([key, blocker]) => (those.has(key) ? [] : [blocker]));
  const missing = onlyIn(old, now);
  const names = new Set(missing.map(({ subject }) => subject));
  const unchecked = new Set<string>();
  for (const id of after.graph.nodes.keys()) {
    const name = after.graph.nodes[id]!.name;
    if (nodeStatus(after.result, id) === 'unchecked' && (name === '' || names.has(name)))
      unchecked.add(nodeKey(after.graph, id));
  }
  return {
    went: missing.filter(({ key }) => !unchecked.has(key)),
    came: onlyIn(now, old),
    hidden: missing.filter(({ key }) => unchecked.has(key)),
  };
}
