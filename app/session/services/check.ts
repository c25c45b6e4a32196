import type { Handlers } from '../api/api.ts';
import type { CheckCalls } from '../api/check.ts';
import { checkOf } from '../document/revision-check.ts';
import { toolchainOf } from '../document/toolchain-state.ts';
import type { Workspace } from '../document/workspace.ts';

export function checkService(workspace: Workspace): Handlers<CheckCalls> {
  workspace.events.on('revision', (revision) => {
    const check = checkOf(revision);
    // The user may have asked for a check in the meantime.
    revision.firstDrawing.after(() => check.isRunning || check.result || check.start());
  });
  toolchainOf(workspace).on('change', () => workspace.current && checkOf(workspace.current).start());
  return {
    'check.again': ({ revision }) => checkOf(workspace.require(revision)).start(),
    'check.tryBuild': ({ revision, profile }) => checkOf(workspace.require(revision)).start({ profile }),
    'check.cancel': ({ revision }) => checkOf(workspace.require(revision)).cancel(),
  };
}
