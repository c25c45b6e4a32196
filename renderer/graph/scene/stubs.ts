/** The two ends of an edge that is too long to draw. */
import { memoize, per } from '../../../app/base/per-owner.ts';
import { STUB_WIDTH } from '../../layout/contract.ts';
import { formatCount } from '../../text/format.ts';
import { cardOf, FONT_SIZE } from './cards.ts';
import type { Drawing } from './scene.ts';
import { fitText } from './text-fit.ts';

export interface Stub {
  readonly edge: number;
  readonly label: string;
  /** The boxes at the other end, top to bottom. */
  readonly farEnds: readonly number[];
}

export const stubsOf = per((drawing: Drawing) => memoize((vertex: number) => describeStub(drawing, vertex)));

/** Exporters name a tensor `/path/to/Op_output_0`, of which the end tells most. */
function shortName(tensor: string): string {
  return tensor.slice(tensor.lastIndexOf('/') + 1).replace(/_output_0$/, '') || tensor;
}

function describeStub({ scene, layout }: Drawing, vertex: number): Stub {
  const { source, target, bundle } = scene;
  const edge = layout.stubEdge[vertex - layout.boxCount]!;
  let farEnds = [source[edge]!];
  let name = shortName(scene.graph.tensors[scene.edgeTensor[edge]!]!.name);
  if (layout.stubLeaves[vertex - layout.boxCount]) {
    const cut = layout.stubEdge.filter(
      (other, stub) => !layout.stubLeaves[stub] && bundle[other] === bundle[edge],
    );
    farEnds = Array.from(cut, (other) => target[other]!).sort((a, b) => layout.row[a]! - layout.row[b]!);
    name = farEnds.length > 1 ? formatCount(farEnds.length, 'reader') : cardOf(scene, farEnds[0]!).title;
  } else if (scene.boxes[source[edge]!]!.kind === 'group') name = cardOf(scene, source[edge]!).title;
  const arrow = layout.row[farEnds[0]!]! < layout.row[vertex]! ? '↑' : '↓';
  return { edge, farEnds, label: `${arrow} ${fitText(name, FONT_SIZE.row, STUB_WIDTH - 22)}` };
}
