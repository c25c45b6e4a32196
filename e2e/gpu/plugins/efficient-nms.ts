/** The proof of `lower-efficient-nms` has only a stand-in for the plugin. Here the real plugin is the judge. */
import { it } from 'node:test';
import { GraphEditor } from '../../../app/model/edit/graph-editor.ts';
import { lowerEfficientNms } from '../../../app/tasks/fix/fixes/lower-efficient-nms.ts';
import { efficientNmsCase } from '../../testing/detector-cases.ts';
import { dice } from '../../testing/fix-cases.ts';
import { saved, succeeds, trtscope } from './setting.ts';

export function efficientNmsTests() {
  for (let seed = 0; seed < 8; seed++) {
    it(`EfficientNMS_TRT gives what its rewrite gives, seed ${seed}`, async () => {
      const model = efficientNmsCase(dice(seed, 'plugin'), seed ? 60 : 700);
      const edit = new GraphEditor(model);
      lowerEfficientNms.rewrite(edit, { entry: edit.index.nodes[0] });
      const [plugin, rewritten] = [
        await saved(`nms-${seed}`, model),
        await saved(`plain-nms-${seed}`, edit.finish().model),
      ];
      await succeeds(
        trtscope('build', plugin, `--saveEngine=${plugin}.engine`, '--skipInference', '--noTF32'),
      );
      await succeeds(trtscope('run', rewritten, `--against=${plugin}.engine`, '--max-error=0.0001'));
    });
  }
}
