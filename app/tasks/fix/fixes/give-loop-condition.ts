import { decline } from '../../../model/edit/decline.ts';
import { scalar } from '../../../model/edit/value.ts';
import { operatorKey } from '../../../model/onnx/operator-key.ts';
import type { Fix } from '../definition/fix.ts';

export const giveLoopCondition: Fix = {
  id: 'give-loop-condition',
  title: 'Give the Loop a condition',
  description:
    "The parser defines a body's condition only if the Loop is given one. A constant true will do.",
  label: 'exact',
  rewrite(edit, { entry, rule }) {
    if (!entry || rule !== 'loop-without-condition') return;
    for (const loop of edit.index.nodes) {
      if (operatorKey(loop.node) !== 'Loop' || loop.node.inputs[1] || edit.isReplaced(loop)) continue;
      const { inputs, outputs } = edit.index.scopes[loop.bodies[0]!]!;
      if (!entry.inputs.includes(inputs[1]!) && entry !== loop) continue;
      // ONNX ignores what the body returns as long as the Loop has no condition, and would then obey it.
      let returned = outputs[0]!;
      while (edit.producer(returned)?.node.op === 'Identity') returned = edit.producer(returned)!.inputs[0]!;
      if (returned !== inputs[1] && !edit.value(returned).read?.()[0])
        decline('the body computes a condition, which would then end the loop early');
      const site = edit.site(loop);
      edit.replace(loop, site.copy([site.inputs[0], scalar('bool', 1), ...site.inputs.slice(2)]));
    }
  },
};
