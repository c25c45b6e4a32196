/** What the graph shows, and what it has been asked to show. */
import { MAIN_SCOPE, type NodeId, type ScopeId } from '../../../app/model/onnx/model-index.ts';
import { documentPart, useDocument } from '../../stores/document.ts';
import { getPreference } from '../../stores/preferences.ts';
import type { Picture } from '../paint/picture.ts';
import type { SceneOptions } from '../scene/boxes.ts';
import type { Drawing } from '../scene/scene.ts';

export const HIDE_SHAPES = 'graph.hideShapeArithmetic';

interface Stage {
  readonly scope: ScopeId;
  readonly folded: ReadonlySet<string>;
  /** For a function that was entered through one of its callers: that one. */
  readonly callers: ReadonlyMap<ScopeId, NodeId>;
  /** The node whose place on screen the next layout keeps. Otherwise it is one near the middle. */
  readonly steady: NodeId | null;
  /** While the next drawing is laid out, these two still show the last. */
  readonly drawing: Drawing | null;
  readonly picture: Picture | null;
  readonly isBusy: boolean;
  readonly failure: string | null;
}

export const useStage = documentPart<Stage>({
  scope: MAIN_SCOPE,
  folded: new Set(),
  callers: new Map(),
  steady: null,
  drawing: null,
  picture: null,
  isBusy: false,
  failure: null,
});

export function wantedOptions(): SceneOptions {
  const { scope, folded } = useStage.getState();
  return { scope, folded, hideShapeArithmetic: getPreference(HIDE_SHAPES, false) };
}

export function isSameOptions(a: SceneOptions, b: SceneOptions): boolean {
  return a.scope === b.scope && a.folded === b.folded && a.hideShapeArithmetic === b.hideShapeArithmetic;
}

/** Null while the drawing on screen is of an earlier revision, whose ids mean nothing to anyone else. */
export function liveDrawing(): Drawing | null {
  const { drawing } = useStage.getState();
  return drawing && drawing.scene.graph === useDocument.getState().model?.graph ? drawing : null;
}
