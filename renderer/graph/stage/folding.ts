import type { NodeId } from '../../../app/model/onnx/model-index.ts';
import { select, useSelection } from '../../stores/selection.ts';
import { boxesOfSelection } from '../scene/emphasis.ts';
import { isWithin, lineage, nameGroupsOf, nodesOfGroup, type NameGroup } from '../scene/name-groups.ts';
import type { Scene } from '../scene/scene.ts';
import { liveDrawing, useStage } from './stage.ts';

export function groupsOf({ graph, options }: Scene): readonly NameGroup[] {
  return nameGroupsOf(graph, options.scope).groups;
}

/** The groups that a box stands in, from the innermost outwards. */
export function groupsAround(scene: Scene, index: number): NameGroup[] {
  const box = scene.boxes[index];
  if (box?.kind === 'group') return lineage(box.group.parent);
  return box?.kind === 'node'
    ? lineage(nameGroupsOf(scene.graph, scene.options.scope).innermost(box.node))
    : [];
}

/** The one box that is selected, or -1. */
export function selectedBox(scene: Scene): number {
  const { selection } = useSelection.getState();
  const boxes = selection ? boxesOfSelection(scene, selection) : [];
  return boxes.length === 1 ? boxes[0]! : -1;
}

export function selectGroup({ graph, options }: Scene, group: NameGroup): void {
  select(
    { kind: 'group', title: group.path, nodes: nodesOfGroup(graph, options.scope, group) },
    { reveal: false },
  );
}

function change(
  fold: readonly NameGroup[],
  unfold: readonly NameGroup[],
  steady: NodeId | null = null,
): void {
  const folded = new Set(useStage.getState().folded);
  for (const { key } of fold) folded.add(key);
  for (const { key } of unfold) folded.delete(key);
  useStage.setState({ folded, steady });
}

/** The group's box takes the place of `at` on screen, or else of the group's first node. */
export function foldGroup(scene: Scene, group: NameGroup, at?: number): void {
  const box = at === undefined ? undefined : scene.boxes[at];
  const steady = box && 'node' in box ? box.node : nodesOfGroup(scene.graph, scene.options.scope, group)[0]!;
  // Its own groups are folded too, so that it opens again one level at a time.
  change(
    groupsOf(scene).filter((inner) => isWithin(inner, group)),
    [],
    steady,
  );
  selectGroup(scene, group);
}

export function unfoldGroup(scene: Scene, index: number, { entirely = false } = {}): void {
  const box = scene.boxes[index];
  if (box?.kind !== 'group') return;
  const opened = entirely ? groupsOf(scene).filter((inner) => isWithin(inner, box.group)) : [box.group];
  change([], opened, box.node);
}

function foldedGroupsOf({ boxes }: Scene): NameGroup[] {
  return boxes.flatMap((box) => (box.kind === 'group' ? [box.group] : []));
}

function openGroupsOf(scene: Scene): NameGroup[] {
  const { folded } = scene.options;
  return groupsOf(scene).filter(
    (group) => !group.isWrapper && !lineage(group).some(({ key }) => folded.has(key)),
  );
}

export function foldLevels(amount: 'all' | 'one'): void {
  const open = openGroupsOf(liveDrawing()!.scene);
  const deepest = open.reduce((depth, group) => Math.max(depth, group.depth), 0);
  change(amount === 'all' ? open : open.filter(({ depth }) => depth === deepest), []);
}

export function unfoldLevels(amount: 'all' | 'one'): void {
  const { scene } = liveDrawing()!;
  change([], amount === 'all' ? groupsOf(scene) : foldedGroupsOf(scene));
}
