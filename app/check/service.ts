import type { Handlers } from '../api.ts';
import type { Workspace } from '../session/workspace.ts';
import type { CheckCalls } from './contract.ts';

export function checkService(_workspace: Workspace): Handlers<CheckCalls> {
  return {};
}
