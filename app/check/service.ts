import type { Handlers } from '../api.ts';
import { AppError } from '../errors.ts';
import type { Workspace } from '../session/workspace.ts';
import type { CheckCalls } from './contract.ts';

function notReady(): never {
  throw new AppError('no-tensorrt', 'No TensorRT is connected.');
}

export function checkService(_workspace: Workspace): Handlers<CheckCalls> {
  return {
    'check.current': () => null,
    'check.again': notReady,
    'check.tryBuild': notReady,
    'check.cancel': () => null,
  };
}
