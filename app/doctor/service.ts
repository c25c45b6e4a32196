import type { Handlers } from '../api.ts';
import type { Workspace } from '../session/workspace.ts';
import type { DoctorCalls } from './contract.ts';

export function doctorService(_workspace: Workspace): Handlers<DoctorCalls> {
  return {};
}
