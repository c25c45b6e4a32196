import type { Handlers } from '../api.ts';
import type { Workspace } from '../session/workspace.ts';
import type { ShapeCalls } from './contract.ts';

export function shapeService(_workspace: Workspace): Handlers<ShapeCalls> {
  return {};
}
