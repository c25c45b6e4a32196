import type { LucideIcon } from 'lucide-react';
import type { ComponentType } from 'react';
import type { NodeId, TensorId } from '../../app/model/onnx/model-index.ts';
import type { Blocker, Cause } from '../../app/tasks/check/result/contract.ts';
import type { Command } from '../commands/command.ts';
import type { ModelView } from '../stores/model-view.ts';
import type { PanelPlace } from '../stores/panels.ts';

/** Components that are drawn only while a model is open. One with nothing to say returns null. */
type Slot<Props = unknown> = readonly ComponentType<Props & { readonly model: ModelView }>[];

/** All that a feature adds to the screen. `screen.tsx` lists the features, in the order that their parts appear. */
export interface Feature {
  /** Called once: the place to subscribe to events and stores. */
  start?(): void;
  /** A dialog is a command that calls `showDialog`. */
  readonly commands?: readonly Command[];
  readonly panels?: readonly Panel[];
  /** Drawn with or without a model: after the model's name, and at the far end of the header. */
  readonly headerStart?: readonly ComponentType[];
  readonly headerEnd?: readonly ComponentType[];
  /** Each a `Banner`. Drawn with or without a model. */
  readonly banners?: readonly ComponentType[];
  /** At the right of the status bar. */
  readonly statusItems?: Slot;
  /** Fills the middle of the window. It stays mounted over a reload or an edit. */
  readonly centre?: Slot;
  /** Each a `Section` of the inspector. A remedy stands right under what is wrong, the others at the end. */
  readonly nodeRemedies?: Slot<{ readonly node: NodeId }>;
  readonly nodeSections?: Slot<{ readonly node: NodeId }>;
  readonly tensorSections?: Slot<{ readonly tensor: TensorId }>;
  /** Each a small `Button`, in a row with those of the other features. */
  readonly verdictActions?: Slot;
  readonly blockerActions?: Slot<{ readonly blocker: Blocker }>;
  readonly causeActions?: Slot<{ readonly cause: Cause }>;
  readonly nodeActions?: Slot<{ readonly node: NodeId }>;
  readonly tensorActions?: Slot<{ readonly tensor: TensorId }>;
  /** For any selection of several nodes, a selected subgraph or cause included. */
  readonly groupActions?: Slot<{ readonly nodes: readonly NodeId[] }>;
  /** Asked before the model is closed, reloaded or replaced: a sentence on what would be lost, or null. */
  readonly unsavedWork?: readonly (() => string | null)[];
}

/** It gets a tab, and a command in the Go menu with the id `panel.<id>`. */
export interface Panel {
  readonly id: string;
  readonly place: PanelPlace;
  readonly title: string;
  readonly icon: LucideIcon;
  readonly shortcut?: string;
  /** Drawn in a column that scrolls, and only while the panel shows: keep lasting state in a `documentPart`. */
  readonly component: ComponentType<{ readonly model: ModelView }>;
  /** A hook for the number on its tab. Zero shows none. */
  readonly useCount?: () => number;
}
