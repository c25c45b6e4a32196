import type { Handlers } from '../api.ts';
import type { Workspace } from '../session/workspace.ts';
import type { ExtractCalls } from './contract.ts';

export function extractService(_workspace: Workspace): Handlers<ExtractCalls> {
  return {};
}
