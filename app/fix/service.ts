import type { Handlers } from '../api.ts';
import type { Workspace } from '../session/workspace.ts';
import type { FixCalls } from './contract.ts';

export function fixService(_workspace: Workspace): Handlers<FixCalls> {
  return {};
}
