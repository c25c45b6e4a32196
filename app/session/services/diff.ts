import { resolveTypedPath } from '../../base/files/typed-path.ts';
import { diffModels, readOtherModel } from '../../tasks/diff/diff-models.ts';
import type { Handlers } from '../api/api.ts';
import type { DiffCalls } from '../api/diff.ts';
import type { Workspace } from '../document/workspace.ts';

export function diffService(workspace: Workspace): Handlers<DiffCalls> {
  return {
    async 'diff.run'({ revision, path, open }, { signal, progress }) {
      const { model } = workspace.require(revision);
      const { model: other, opening } = await readOtherModel(resolveTypedPath(path));
      const [before, after] = open === 'before' ? [model, other] : [other, model];
      return diffModels(before, after, {
        signal,
        onProgress: (fraction) => progress({ text: 'Comparing nodes and weights', fraction, phases: [] }),
      }).finally(() => opening.close());
    },
  };
}
