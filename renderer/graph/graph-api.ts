/** What the rest of the screen may ask of the graph. Ids are those of the model on screen. */
import type { NodeId, TensorId } from '../../app/model/onnx/model-index.ts';
import { revisionPart } from '../stores/document.ts';

/** Some nodes to stand out, such as search hits or a trace. Everything else fades. */
export interface Highlight {
  /** Shown on the graph beside the button that clears it. */
  readonly title: string;
  readonly nodes: readonly NodeId[];
}

export interface OverlayMark {
  /** An opaque CSS colour, or a theme token such as `var(--accent)`. */
  readonly color: string;
  /** A few characters on the node's corner: `0.42 ms`, `removed`. */
  readonly badge?: string;
}

/** Colours of a feature's own. While one is shown it takes the place of the status tints. */
export interface Overlay {
  readonly title: string;
  readonly marks: ReadonlyMap<NodeId, OverlayMark>;
  readonly legend: readonly { readonly color: string; readonly label: string }[];
  /** Under the legend: where the figures come from. */
  readonly note?: string;
  /** The colours from the mildest. Far out, a row of nodes has the last of these that is in it. */
  readonly ranking?: readonly string[];
  /** Called when the user closes it from the legend. */
  readonly onClose?: () => void;
}

export type ViewRequest =
  | { readonly kind: 'node'; readonly id: NodeId }
  | { readonly kind: 'tensor'; readonly id: TensorId }
  | { readonly kind: 'nodes'; readonly nodes: readonly NodeId[] };

interface GraphMarks {
  readonly highlight: Highlight | null;
  readonly overlay: Overlay | null;
  /** Waits here until the graph can carry it out. */
  readonly request: ViewRequest | null;
}

export const useGraphMarks = revisionPart<GraphMarks>({ highlight: null, overlay: null, request: null });

export function fitNodes(nodes: readonly NodeId[]): void {
  useGraphMarks.setState({ request: { kind: 'nodes', nodes } });
}

export function setHighlight(highlight: Highlight | null): void {
  useGraphMarks.setState({ highlight });
}

export function setOverlay(overlay: Overlay | null): void {
  useGraphMarks.setState({ overlay });
}
