import type { Handlers } from '../api.ts';
import type { Workspace } from '../session/workspace.ts';
import type { BuildCalls } from './contract.ts';

export function buildService(_workspace: Workspace): Handlers<BuildCalls> {
  return {};
}
