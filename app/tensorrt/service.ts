import type { Handlers } from '../api.ts';
import type { Workspace } from '../session/workspace.ts';
import type { TensorRTCalls } from './contract.ts';

export function tensorrtService(_workspace: Workspace): Handlers<TensorRTCalls> {
  return {};
}
