import { compareInstallations } from '../../tasks/compare/compare-installations.ts';
import type { Handlers } from '../api/api.ts';
import type { CompareCalls } from '../api/compare.ts';
import { toolchainOf } from '../document/toolchain-state.ts';
import type { Workspace } from '../document/workspace.ts';

export function compareService(workspace: Workspace): Handlers<CompareCalls> {
  return {
    async 'compare.run'({ revision, installations: ids, build }, { signal, progress }) {
      const document = workspace.require(revision);
      const state = toolchainOf(workspace);
      const installations = ids.map((id) => state.installation(id));
      return compareInstallations(document.model, {
        modelPath: document.file.path,
        installations,
        toolchain: state.get(),
        build,
        signal,
        onProgress: progress,
        onLog: (line) => document.log(line),
      });
    },
  };
}
