import type { Handlers } from '../api.ts';
import type { Workspace } from '../session/workspace.ts';
import type { CustomOpsCalls } from './contract.ts';

export function customOpsService(_workspace: Workspace): Handlers<CustomOpsCalls> {
  return {};
}
