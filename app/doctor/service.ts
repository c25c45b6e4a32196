import type { Handlers } from '../api.ts';
import type { Workspace } from '../session/workspace.ts';
import { toolchainOf } from '../tensorrt/toolchain-state.ts';
import type { DoctorCalls } from './contract.ts';

export function doctorService(workspace: Workspace): Handlers<DoctorCalls> {
  return {
    async 'doctor.examine'(_, { signal }) {
      const { examineMachine } = await import('./examine-machine.ts');
      const state = toolchainOf(workspace);
      return examineMachine(state.installations(), state.get().installation, signal);
    },

    async 'doctor.explainLog'(params) {
      const { explainLog } = await import('./log/explain-log.ts');
      const { readLog } = await import('./log/log-text.ts');
      return explainLog('text' in params ? params.text : await readLog(params.path));
    },
  };
}
