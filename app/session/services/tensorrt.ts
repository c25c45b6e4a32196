import { existsSync } from 'node:fs';
import { AppError, isAbort, toFailure } from '../../base/errors.ts';
import { ensureAddon } from '../../runtime/tensorrt/installations/addon-file.ts';
import { installationAt } from '../../runtime/tensorrt/installations/find-installations.ts';
import { availableRtxVersions, installRtx } from '../../runtime/tensorrt/installations/install-rtx.ts';
import { whyUnusable, type Installation } from '../../runtime/tensorrt/installations/installation.ts';
import { VERBOSITIES } from '../../runtime/tensorrt/library/log.ts';
import { readParserFlags } from '../../runtime/tensorrt/library/stored-choices.ts';
import type { Toolchain } from '../../runtime/tensorrt/library/toolchain.ts';
import type { Handlers } from '../api/api.ts';
import type { TensorRTCalls, ToolchainView } from '../api/tensorrt.ts';
import { toolchainOf } from '../document/toolchain-state.ts';
import type { Workspace } from '../document/workspace.ts';
import { compareService } from './compare.ts';

const viewOf = ({ installation, parserFlags, stronglyTyped, verbosity }: Toolchain): ToolchainView => ({
  installation,
  parserFlags,
  stronglyTyped,
  verbosity,
});

export function tensorrtService(workspace: Workspace): Handlers<TensorRTCalls> {
  const state = toolchainOf(workspace);
  state.on('change', (toolchain) => workspace.send('tensorrt.changed', viewOf(toolchain)));

  async function choose(installation: Installation): Promise<void> {
    const fault = whyUnusable(installation);
    if (fault) throw new AppError('no-tensorrt', fault);
    state.update({ installation });
    await state.choices.update((choices) => ({ ...choices, library: installation.libraries.core }));
  }

  return {
    ...compareService(workspace),

    'tensorrt.current': () => viewOf(state.get()),

    async 'tensorrt.probe'() {
      try {
        // With no signal, since a cancel would kill the worker that the check shares.
        await state.worker().ready();
        return null;
      } catch (error) {
        if (isAbort(error)) throw error;
        return toFailure(error).message;
      }
    },

    'tensorrt.list': () => state.installations(),

    'tensorrt.choose': ({ id }) => choose(state.installation(id)),

    async 'tensorrt.addFolder'({ folder }) {
      await choose(installationAt(folder));
      // A folder that has gone is dropped on the way.
      const withIt = (folders: readonly string[]) => [...new Set([...folders.filter(existsSync), folder])];
      await state.choices.update((choices) => ({ ...choices, folders: withIt(choices.folders) }));
    },

    async 'tensorrt.setOptions'({ parserFlags, stronglyTyped, verbosity }) {
      const change = {
        ...(parserFlags && { parserFlags: readParserFlags(parserFlags) }),
        ...(typeof stronglyTyped === 'boolean' && { stronglyTyped }),
        ...(verbosity && VERBOSITIES.includes(verbosity) && { verbosity }),
      };
      state.update(change);
      await state.choices.update((choices) => ({ ...choices, ...change }));
    },

    'tensorrt.releases': (_, { signal }) => availableRtxVersions(signal),

    async 'tensorrt.install'({ version }, { signal, progress: onProgress }) {
      const installation = await installRtx(version, { signal, onProgress });
      onProgress('Preparing the addon');
      await ensureAddon(installation, signal);
      await choose(installation);
      return installation;
    },
  };
}
