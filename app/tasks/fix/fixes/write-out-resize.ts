import { decline } from '../../../model/edit/decline.ts';
import type { GraphEditor } from '../../../model/edit/graph-editor.ts';
import { lengthNotesOf } from '../../../model/onnx/length-notes.ts';
import type { NodeEntry } from '../../../model/onnx/model-index.ts';
import { operatorKey } from '../../../model/onnx/operator-key.ts';
import { sizesOf } from '../../../model/shapes/expr/expr.ts';
import type { Fix } from '../definition/fix.ts';
import { resized } from '../lowerings/resizing.ts';
import { LENGTH_MESSAGE } from './length-to-input.ts';

/** A size that follows from data is another fix's business. */
function hasOpenSize(edit: GraphEditor, { inputs }: NodeEntry): boolean {
  const shape = edit.typeOf(inputs[0]!).shape ?? [];
  const followsData = shape.flatMap(sizesOf).some(({ cause }) => cause === 'data');
  return !followsData && shape.some((size) => typeof size !== 'number');
}

export const writeOutResize: Fix = {
  id: 'write-out-resize',
  title: 'Write Resize out as Gather',
  description:
    'The builder fails an assertion of its own on some Resize nodes of open size. Each becomes a Gather of the nearest elements, blended where it interpolates.',
  label: 'exact',
  rewrite(edit, { message }) {
    // Behind a computed length the first failure always comes next, and a build that shows it takes long.
    if (
      !message.includes('resize_lowering') &&
      !(LENGTH_MESSAGE.test(message) && lengthNotesOf(edit.model).lengthInputs.length)
    )
      return;
    // The builder does not say which node it is, and one that builds alone may fail beside another.
    const open = edit.index.nodes.filter(
      (entry) => operatorKey(entry.node) === 'Resize' && hasOpenSize(edit, entry),
    );
    const reasons = open.map((entry) => edit.attempt(() => edit.replace(entry, resized(edit.site(entry)))));
    if (reasons.length && reasons.every(Boolean)) decline(reasons[0]!);
  },
};
