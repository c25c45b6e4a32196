/** NVIDIA's EfficientNMS_TRT plugin: the best boxes of each image, suppressed by class, at a fixed size. */
import { decline } from '../../../model/edit/decline.ts';
import { GraphEditor } from '../../../model/edit/graph-editor.ts';
import type { NodeSite } from '../../../model/edit/node-site.ts';
import { range, times } from '../../../model/edit/sizes.ts';
import { concat, multiple, op, scalar, Value, vector, type Size } from '../../../model/edit/value.ts';
import { intAttribute, intsAttribute } from '../../../model/onnx/attributes.ts';
import { withLengthNotes } from '../../../model/onnx/length-notes.ts';
import type { NodeEntry } from '../../../model/onnx/model-index.ts';
import type { Model } from '../../../model/onnx/model.ts';
import { mapScopes } from '../../../model/onnx/walk.ts';
import type { Fix } from '../definition/fix.ts';
import { intersectionOverUnion, suppress, type Kept } from '../detection/suppress.ts';

const OPERATOR = 'EfficientNMS_TRT';
const STAND_IN =
  "ONNX Runtime cannot run the plugin, so ONNX's NonMaxSuppression stood in for it, with the plugin's settings.";

/** Every pair of an anchor and a class is a candidate, numbered anchor by anchor. */
interface Candidates {
  readonly images: Size;
  readonly classes: Size;
  readonly count: Size;
  readonly room: number;
  readonly isAgnostic: boolean;
  readonly threshold: number;
  /** [images, count]. Logits, where the plugin applies the sigmoid. */
  readonly scores: Value;
  readonly isCandidate: Value;
  /** From numbers [images, n], their corners [images, n, 4]. */
  boxesAt(numbers: Value): Value;
}

/** Exporters write these as one number, or as a list of one. */
function setting({ node }: NodeSite, name: string, fallback: number): number {
  return intAttribute(node, name) ?? intsAttribute(node, name)?.[0] ?? fallback;
}

const halves = (boxes: Value) => [boxes.slice(-1, 0, 2), boxes.slice(-1, 2, 4)] as const;

function ordered(boxes: Value): Value {
  const [a, b] = halves(boxes);
  return concat(-1, [a.atMost(b), a.atLeast(b)]);
}

function cornersOf(site: NodeSite, boxes: Value, anchors: Value | undefined): Value {
  if (setting(site, 'box_coding', 0) === 0) return anchors ? ordered(boxes).add(ordered(anchors)) : boxes;
  let [center, size] = halves(boxes);
  if (anchors) {
    const [origin, scale] = halves(anchors);
    [center, size] = [center.mul(scale).add(origin), size.map('Exp').mul(scale)];
  }
  return concat(-1, [center.sub(size.mul(0.5)), center.add(size.mul(0.5))]);
}

function candidatesOf(site: NodeSite): Candidates {
  const [boxes, given, priors] = [site.input(0), site.input(1), site.inputs[2]];
  const [images, anchors, classes] = given.sizes() as [Size, Size, Size];
  if (given.rank < 3 || boxes.rank < 3) decline('its boxes and scores need three dimensions');
  const [count, room] = [times(anchors, classes), setting(site, 'max_output_boxes', 100)];
  if (room < 1) decline('max_output_boxes is not positive');
  const isShared = boxes.rank === 3 || boxes.fixedSize(2, 'the number of classes') === 1;
  const scores = given.cast('float32').reshape([images, count]);
  const least = site.float('score_threshold', 0.5);
  const logit = least > 0 ? Math.log(least / (1 - least)) : -Infinity;
  const passes = scores.less(setting(site, 'score_activation', 0) ? logit : least).not();
  const isForeground = classOf(range(count), classes)
    .equal(setting(site, 'background_class', -1))
    .not();
  const rowsOf = (table: Value, numbers: Value, perImage: Size) =>
    table
      .cast('float32')
      .reshape([-1, 4])
      .gather(0, numbers.add(range(table.size(0)).mul(perImage).unsqueeze(1)));
  return {
    images,
    classes,
    count,
    room,
    isAgnostic: !!setting(site, 'class_agnostic', 0),
    threshold: site.float('iou_threshold', 0.5),
    scores,
    isCandidate: passes.and(scores.equal(scores)).and(isForeground),
    boxesAt(numbers) {
      const anchor = numbers.div(classes);
      const own = isShared ? rowsOf(boxes, anchor, anchors) : rowsOf(boxes, numbers, count);
      return cornersOf(site, own, priors && rowsOf(priors, anchor, anchors));
    },
  };
}

function classOf(numbers: Value, classes: Size): Value {
  return numbers.sub(numbers.div(classes).mul(classes));
}

/** Unlike ONNX's operator, the plugin also suppresses at an overlap that equals the threshold. */
function keptByBlocks(all: Candidates): Kept {
  return suppress({
    ...all,
    groups: all.images,
    boxes: all.count,
    overlaps(better, worse) {
      const overlap = intersectionOverUnion(all.boxesAt(better), all.boxesAt(worse), false);
      const isClose = overlap.less(all.threshold).not();
      if (all.isAgnostic) return isClose;
      return isClose.and(
        classOf(better, all.classes).unsqueeze(2).equal(classOf(worse, all.classes).unsqueeze(1)),
      );
    },
  });
}

/** The same by ONNX's operator, which shares no code with `suppress`. */
function keptByOnnx(all: Candidates): Kept {
  const { images, count, room } = all;
  const classes = all.isAgnostic ? 1 : all.classes;
  const numbers = range(count).expand([images, count]);
  const byClass = (value: Value, width: number) =>
    value
      .reshape([images, -1, classes, width])
      .transpose([0, 2, 1, 3])
      .reshape([times(images, classes), -1, width]);
  const ranked = all.isCandidate.where(all.scores, -Infinity);
  const justBelow = Math.fround(all.threshold * (1 - 2 ** -24));
  const limits = [vector([room]), scalar('float32', justBelow), scalar('float32', -Infinity)];
  const inputs = [byClass(all.boxesAt(numbers), 4), byClass(ranked, 1).transpose([0, 2, 1]), ...limits];
  const rows = op('NonMaxSuppression', inputs, {}, 'int64');
  const group = rows.gather(1, 0);
  const places = group
    .div(classes)
    .mul(count)
    .add(rows.gather(1, 2).mul(classes))
    .add(classOf(group, classes));
  const none = scalar('float32', -Infinity).expand([times(images, count)]);
  const kept = op('ScatterElements', [none, places, ranked.reshape([-1]).gather(0, places)]).reshape([
    images,
    count,
  ]);
  const [best, indices] = multiple('TopK', [kept.pad([0, 0, 0, room], -Infinity), vector([room])], {}, 2);
  const isKept = best!.greater(-Infinity);
  return {
    indices: isKept.where(new Value(indices!.source, 'int64'), 0),
    counts: isKept.cast('int64').reduce('Sum', [1], true),
  };
}

function lower(edit: GraphEditor, entry: NodeEntry, keep: (all: Candidates) => Kept): void {
  const site = edit.site(entry);
  const all = candidatesOf(site);
  const { indices, counts } = keep(all);
  const isKept = range(all.room).less(counts);
  const found = op('GatherElements', [all.scores, indices], { axis: 1 });
  const scores = setting(site, 'score_activation', 0) ? found.map('Sigmoid') : found;
  const { dtype } = site.input(0);
  edit.replace(entry, [
    counts.cast('int32'),
    isKept.unsqueeze(2).where(all.boxesAt(indices), 0).cast(dtype),
    isKept.where(scores, 0).cast(dtype),
    isKept.where(classOf(indices, all.classes), 0).cast('int32'),
  ]);
}

function withStandIns(model: Model): Model {
  // New tensors are named after the node, and must not be taken for those of the fixed model.
  const renamed = mapScopes(model, (scope) => ({
    ...scope,
    nodes: scope.nodes.map((node) =>
      node.op === OPERATOR ? { ...node, name: `${node.name}~stand-in` } : node,
    ),
  }));
  const edit = new GraphEditor(renamed);
  for (const entry of edit.index.nodes)
    if (entry.node.op === OPERATOR) edit.attempt(() => lower(edit, entry, keptByOnnx));
  return edit.finish().model;
}

export const lowerEfficientNms: Fix = {
  id: 'lower-efficient-nms',
  title: 'Compute EfficientNMS_TRT without the plugin',
  description:
    'Keeps the same four outputs. The plugin looks at only the best few thousand candidates, and this looks at all of them.',
  label: 'exact',
  rewrite(edit, { entry }) {
    if (entry?.node.op !== OPERATOR) return;
    lower(edit, entry, keptByBlocks);
    const [count = '', ...padded] = entry.node.outputs;
    edit.afterwards((model) =>
      withLengthNotes(model, { paddedOutputs: padded.map((output) => ({ output, axis: 1, count })) }),
    );
    edit.hints.standIn = { make: () => withStandIns(edit.model), note: STAND_IN };
  },
};
