/** The layout knows boxes and edges, and nothing of ONNX. Typed arrays cross to and from its worker cheaply. */

export interface LayoutInput {
  readonly width: Float32Array;
  readonly height: Float32Array;
  /** The path with the most weight becomes the straight trunk. */
  readonly weight: Uint8Array;
  /** Per edge. A box's incoming edges are best listed in the order of its inputs. */
  readonly source: Int32Array;
  readonly target: Int32Array;
  /** Edges of one bundle leave the same box and share a lane. No two of them have the same target. */
  readonly bundle: Int32Array;
  readonly bundleCount: number;
}

/**
 * Vertices are the input's boxes, then the stubs, then the points through which lanes pass. They stand in
 * rows, and a link joins two vertices of neighbouring rows. Rows are sorted downwards and their vertices
 * rightwards, so bisection finds what is in view and no spatial index is needed.
 */
export interface Layout {
  readonly boxCount: number;
  /** Per stub: the edge that it stands for, and 1 if it is the end below that edge's source. */
  readonly stubEdge: Int32Array;
  readonly stubLeaves: Uint8Array;
  /** Per edge: 1 if it is drawn as two stubs. */
  readonly isCut: Uint8Array;

  /** Per vertex. `x` is the centre, 0 on the trunk; the top is that of the row. */
  readonly x: Float64Array;
  readonly width: Float32Array;
  readonly height: Float32Array;
  readonly row: Int32Array;

  /** Row `r` holds `order[rowStart[r]]` up to `order[rowStart[r + 1]]`. */
  readonly rowStart: Int32Array;
  readonly order: Int32Array;
  readonly rowTop: Float64Array;
  /** Below the row's tallest box and the labels. Lines are upright down to here, then curve. */
  readonly rowBottom: Float64Array;

  /** The links that leave row `r` are `linkStart[r]` up to `linkStart[r + 1]`. */
  readonly linkStart: Int32Array;
  readonly linkFrom: Int32Array;
  readonly linkTo: Int32Array;
  /** For a link into a lane, the longest edge that uses it. */
  readonly linkEdge: Int32Array;
  /** Where the link meets its target, from the target's centre. */
  readonly linkPort: Float32Array;

  readonly bounds: Bounds;
}

export interface Bounds {
  readonly left: number;
  readonly top: number;
  readonly right: number;
  readonly bottom: number;
}

export const STUB_WIDTH = 92;
export const STUB_HEIGHT = 18;
/** Kept free under every row, so that shapes can arrive later and move nothing. */
export const LABEL_HEIGHT = 15;
