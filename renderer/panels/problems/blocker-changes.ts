import type { ModelGraph } from '../../../app/session/api/view.ts';
import type { CheckResult } from '../../../app/tasks/check/result/contract.ts';
import { nodeStatus } from '../../../app/tasks/check/result/result.ts';
import { matchNodes, nodeKey, tensorKey } from '../../stores/carry-selection.ts';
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
        { cause: result.causes[cause]?.title ?? rule, subject, place: placeOf(blocker) },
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
  const nodesOf = ({ place }: ChangedBlocker) => (place?.kind === 'node' ? [place.id] : []);
  const successors = matchNodes(missing.flatMap(nodesOf), before.graph, after.graph);
  const isHidden = (blocker: ChangedBlocker) =>
    nodesOf(blocker).some(
      (id) => successors.has(id) && nodeStatus(after.result, successors.get(id)!) === 'unchecked',
    );
  return {
    went: missing.filter((blocker) => !isHidden(blocker)),
    came: onlyIn(now, old),
    hidden: missing.filter(isHidden),
  };
}
