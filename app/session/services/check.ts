import type { Handlers } from '../api/api.ts';
import type { CheckCalls } from '../api/check.ts';
import { checkOf } from '../document/workspace-check.ts';
import type { Workspace } from '../document/workspace.ts';

export function checkService(workspace: Workspace): Handlers<CheckCalls> {
  const check = checkOf(workspace);
  const act = (revision: number, action: () => void) => {
    workspace.require(revision);
    action();
    return null;
  };
  return {
    'check.current': ({ revision }) => workspace.require(revision) && check.result,
    'check.again': ({ revision }) => act(revision, () => check.start()),
    'check.tryBuild': ({ revision, profile }) => act(revision, () => check.start({ profile })),
    'check.cancel': ({ revision }) => act(revision, () => check.cancel()),
  };
}
