import { AppError } from '../../base/errors.ts';
import { resolveTypedPath } from '../../base/files/typed-path.ts';
import type { DataChoice } from '../../runtime/data/data-choice.ts';
import { lookAtData } from '../../runtime/data/look-at-data.ts';
import type { Handlers } from '../api/api.ts';
import type { DataCalls } from '../api/data.ts';
import { chosenData, dataOf } from '../document/chosen-data.ts';
import type { Workspace } from '../document/workspace.ts';

function withWholePaths(choice: DataChoice): DataChoice {
  return 'path' in choice
    ? { ...choice, path: resolveTypedPath(choice.path) }
    : { files: choice.files.map(({ name, path }) => ({ name, path: resolveTypedPath(path) })) };
}

export function dataService(workspace: Workspace): Handlers<DataCalls> {
  return {
    async 'data.status'({ revision }) {
      const current = workspace.require(revision);
      const choice = chosenData(current.document).choice;
      try {
        return { choice, description: (await dataOf(current))?.description ?? null, reason: null };
      } catch (error) {
        if (!(error instanceof AppError)) throw error;
        return { choice, description: null, reason: error.message };
      }
    },
    'data.look'({ revision, choice }, { signal }) {
      const { model, file } = workspace.require(revision);
      return lookAtData(model, file.model, withWholePaths(choice), signal);
    },
    'data.choose': ({ revision, choice }) =>
      chosenData(workspace.require(revision).document).choose(choice && withWholePaths(choice)),
  };
}
