import type { Handlers } from '../api/api.ts';
import type { DoctorCalls } from '../api/doctor.ts';
import { toolchainOf } from '../document/toolchain-state.ts';
import type { Workspace } from '../document/workspace.ts';

export function doctorService(workspace: Workspace): Handlers<DoctorCalls> {
  return {
    async 'doctor.examine'(_, { signal }) {
      const { examineMachine } = await import('../../tasks/doctor/examine-machine.ts');
      const state = toolchainOf(workspace);
      return examineMachine(state.installations(), state.get().installation, signal);
    },

    async 'doctor.explainLog'(params) {
      const { explainLog } = await import('../../tasks/doctor/log/explain-log.ts');
      const { readLog } = await import('../../tasks/doctor/log/log-text.ts');
      return explainLog('text' in params ? params.text : await readLog(params.path));
    },
  };
}
