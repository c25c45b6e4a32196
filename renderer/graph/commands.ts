import { MAIN_SCOPE } from '../../app/model/onnx/model-index.ts';
import type { Command } from '../commands/command.ts';
import { getPreference, setPreference } from '../stores/preferences.ts';
import { useSelection } from '../stores/selection.ts';
import { setHighlight, useGraphMarks } from './graph-api.ts';
import type { Scene } from './scene/scene.ts';
import { canOpen, openBox, traceSelection } from './stage/actions.ts';
import { camera } from './stage/camera.ts';
import { exportImage } from './stage/export-image.ts';
import { foldGroup, foldLevels, groupsAround, groupsOf, selectedBox, unfoldLevels } from './stage/folding.ts';
import { revealSelection } from './stage/reveal.ts';
import { returnTo, trailTo } from './stage/scopes.ts';
import { HIDE_SHAPES, liveDrawing, useStage } from './stage/stage.ts';

interface GraphCommand extends Omit<Command, 'enabled' | 'run'> {
  enabled?(scene: Scene): boolean;
  run(scene: Scene): unknown;
}

const ZOOM_STEP = 1.5;
const hasSelection = () => useSelection.getState().selection !== null;
const hasGroups = (scene: Scene) => groupsOf(scene).length > 0;
const hasFolded = ({ boxes, options }: Scene) =>
  options.folded.size > 0 && boxes.some(({ kind }) => kind === 'group');

const ZOOM = { menu: 'View', group: 40 } as const;
const FOLD = { menu: 'View', group: 50, keywords: 'collapse expand name scope' } as const;
const TRAVEL = { menu: 'Go', group: 40 } as const;
const TRACE = { menu: 'Go', group: 50, keywords: 'highlight upstream downstream' } as const;
const EXPORT = { menu: 'File', group: 35, keywords: 'image picture screenshot save' } as const;

const COMMANDS: readonly GraphCommand[] = [
  { ...ZOOM, id: 'graph.zoomIn', title: 'Zoom in', shortcut: '+', run: () => camera.zoomBy(ZOOM_STEP) },
  { ...ZOOM, id: 'graph.zoomOut', title: 'Zoom out', shortcut: '-', run: () => camera.zoomBy(1 / ZOOM_STEP) },
  {
    ...ZOOM,
    id: 'graph.actualSize',
    title: 'Zoom to actual size',
    shortcut: '0',
    run: () => camera.zoomBy(1 / camera.destination.zoom),
  },
  {
    ...ZOOM,
    id: 'graph.fit',
    title: 'Fit the whole graph',
    shortcut: 'F',
    run: () => camera.glideTo(camera.fitting()),
  },
  {
    ...FOLD,
    id: 'graph.fold',
    title: 'Fold the group around the selection',
    shortcut: '[',
    enabled: (scene) => groupsAround(scene, selectedBox(scene)).length > 0,
    run: (scene) => foldGroup(scene, groupsAround(scene, selectedBox(scene))[0]!, selectedBox(scene)),
  },
  {
    ...FOLD,
    id: 'graph.open',
    title: 'Unfold or enter the selection',
    shortcut: ']',
    keywords: 'expand open body function subgraph',
    enabled: (scene) => canOpen(scene, selectedBox(scene)),
    run: (scene) => openBox(scene, selectedBox(scene)),
  },
  {
    ...FOLD,
    id: 'graph.foldLevel',
    title: 'Fold one level',
    shortcut: ',',
    enabled: hasGroups,
    run: () => foldLevels('one'),
  },
  {
    ...FOLD,
    id: 'graph.unfoldLevel',
    title: 'Unfold one level',
    shortcut: '.',
    enabled: hasFolded,
    run: () => unfoldLevels('one'),
  },
  {
    ...FOLD,
    id: 'graph.foldAll',
    title: 'Fold all groups',
    shortcut: '{',
    enabled: hasGroups,
    run: () => foldLevels('all'),
  },
  {
    ...FOLD,
    id: 'graph.unfoldAll',
    title: 'Unfold all groups',
    shortcut: '}',
    enabled: hasFolded,
    run: () => unfoldLevels('all'),
  },
  {
    ...FOLD,
    id: 'graph.toggleShapeArithmetic',
    title: 'Hide or show shape arithmetic',
    shortcut: 'S',
    keywords: 'simplify',
    run: () => setPreference(HIDE_SHAPES, !getPreference(HIDE_SHAPES, false)),
  },
  {
    ...TRAVEL,
    id: 'graph.showSelection',
    title: 'Show the selection in the graph',
    shortcut: 'Shift+F',
    enabled: hasSelection,
    run: revealSelection,
  },
  {
    ...TRAVEL,
    id: 'graph.leave',
    title: 'Leave this body or function',
    shortcut: 'U',
    keywords: 'up parent',
    enabled: ({ options }) => options.scope !== MAIN_SCOPE,
    run({ graph, options }) {
      const trail = trailTo(graph, options.scope, useStage.getState().callers);
      returnTo(trail, trail.length - 2);
    },
  },
  {
    ...TRACE,
    id: 'graph.traceProducers',
    title: 'Trace producers',
    shortcut: 'Shift+T',
    enabled: hasSelection,
    run: (scene) => traceSelection(scene, 'producers'),
  },
  {
    ...TRACE,
    id: 'graph.traceReaders',
    title: 'Trace readers',
    shortcut: 'T',
    enabled: hasSelection,
    run: (scene) => traceSelection(scene, 'readers'),
  },
  {
    ...TRACE,
    id: 'graph.clearHighlight',
    title: 'Clear the highlight',
    shortcut: 'Escape',
    enabled: () => useGraphMarks.getState().highlight !== null,
    run: () => setHighlight(null),
  },
  { ...EXPORT, id: 'graph.exportPng', title: 'Export view as PNG…', run: () => exportImage('png', 'view') },
  { ...EXPORT, id: 'graph.exportSvg', title: 'Export view as SVG…', run: () => exportImage('svg', 'view') },
  {
    ...EXPORT,
    id: 'graph.exportWhole',
    title: 'Export whole graph as SVG…',
    run: () => exportImage('svg', 'graph'),
  },
];

export const graphCommands: readonly Command[] = COMMANDS.map((command) => ({
  ...command,
  enabled() {
    const drawing = liveDrawing();
    return drawing !== null && (command.enabled?.(drawing.scene) ?? true);
  },
  run: () => command.run(liveDrawing()!.scene),
}));
