import { examineMachine } from '../../tasks/doctor/examine-machine.ts';
import { explainLog } from '../../tasks/doctor/log/explain-log.ts';
import { readLog } from '../../tasks/doctor/log/log-text.ts';
import type { Handlers } from '../api/api.ts';
import type { DoctorCalls } from '../api/doctor.ts';
import { toolchainOf } from '../document/toolchain-state.ts';
import type { Workspace } from '../document/workspace.ts';

export function doctorService(workspace: Workspace): Handlers<DoctorCalls> {
  return {
    'doctor.examine'(_, { signal }) {
      const state = toolchainOf(workspace);
      return examineMachine(state.installations(), state.get().installation, signal);
    },

    async 'doctor.explainLog'(params) {
      return explainLog('text' in params ? params.text : await readLog(params.path));
    },
  };
}
