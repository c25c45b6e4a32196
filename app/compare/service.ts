import type { Handlers } from '../api.ts';
import type { Workspace } from '../session/workspace.ts';
import { toolchainOf } from '../tensorrt/toolchain-state.ts';
import type { CompareCalls } from './contract.ts';

export function compareService(workspace: Workspace): Handlers<CompareCalls> {
  return {
    async 'compare.run'({ revision, installations: ids, build }, { signal }) {
      const document = workspace.require(revision);
      const state = toolchainOf(workspace);
      const installations = ids.map((id) => state.installation(id));
      const { compareInstallations } = await import('./compare-installations.ts');
      return compareInstallations(document.model, {
        modelPath: document.file.path,
        installations,
        toolchain: state.get(),
        build,
        signal: AbortSignal.any([signal, document.signal]),
        onProgress: (text) => workspace.send('compare.progress', { text }),
        onLog: (line) => state.emit('log', line),
      });
    },
  };
}
