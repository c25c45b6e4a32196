import { existsSync } from 'node:fs';
import { dirname, sep } from 'node:path';
import { version } from '../../../package.json';
import { AppError, toFailure } from '../../base/errors.ts';
import { resolveTypedPath } from '../../base/files/typed-path.ts';
import { writeWhole } from '../../base/files/write-whole.ts';
import { allowWeightsFolder } from '../../model/onnx/external-data.ts';
import { refuseToReplaceModel } from '../../model/onnx/protect-model.ts';
import type { Handlers } from '../api/api.ts';
import type { Host } from '../api/host.ts';
import type { SessionCalls } from '../api/session.ts';
import { checkOf } from '../document/revision-check.ts';
import type { Workspace } from '../document/workspace.ts';
import { listFolder, makeFolder } from '../files/folder-listing.ts';
import { openSettings, type Settings } from '../files/settings.ts';
import { isUpload, receiveUpload } from '../files/uploads.ts';
import { visiblePath } from '../files/visible-path.ts';
import { describeJournal, removeJournal } from '../journal/journal-files.ts';
import { leftJournals } from '../journal/journal.ts';
import { listSamples } from '../samples/samples.ts';

const MOST_RECENT_FILES = 12;

const preferencesOf = ({ theme, screen }: Settings) => ({ theme, screen });
const recentOf = ({ recentFiles }: Settings) =>
  recentFiles.map((path) => ({ path, exists: existsSync(path) }));
const withoutRecent = (settings: Settings, path: string) =>
  settings.recentFiles.filter((other) => other !== path);

/** `greet` is called for each page that starts, and says whether it is the first. */
export function sessionService(
  workspace: Workspace,
  host: Host,
  greet: () => boolean,
): Handlers<SessionCalls> {
  const settings = openSettings(workspace.warn);

  async function open(typed: string): Promise<void> {
    const path = resolveTypedPath(typed);
    if (!(await workspace.open(path)) || isUpload(path)) return;
    await settings
      .update((now) => ({
        ...now,
        recentFiles: [path, ...withoutRecent(now, path)].slice(0, MOST_RECENT_FILES),
      }))
      .catch((error: unknown) =>
        workspace.warn(`The recent files were not saved. ${toFailure(error).message}`),
      );
  }

  return {
    'session.start': ({ resume }) => {
      const model = resume ?? host.model;
      if (greet() && model) void open(model);
      return {
        version,
        platform: process.platform,
        pathSeparator: sep,
        nativeDialogs: host.chooseFile !== undefined,
        samples: listSamples(),
        preferences: preferencesOf(settings.read()),
      };
    },

    'session.recent': () => recentOf(settings.read()),

    'session.forgetRecent': async ({ path }) =>
      recentOf(await settings.update((now) => ({ ...now, recentFiles: withoutRecent(now, path) }))),

    'session.setPreferences': async ({ theme, screen }) =>
      preferencesOf(
        await settings.update((now) => ({
          ...now,
          theme: theme ?? now.theme,
          screen: { ...now.screen, ...screen },
        })),
      ),

    'session.setMenus': ({ menus }) => {
      host.setMenus?.(menus);
      return host.setMenus !== undefined;
    },

    'document.open': ({ path }) => open(path),

    'document.reload': async () => void (await workspace.document?.load()),

    'document.close': () => workspace.close(),

    'document.allowFolder': async ({ folder }) => {
      allowWeightsFolder(folder);
      await workspace.document?.load();
    },

    'document.unsaved': () => leftJournals(workspace).map(describeJournal),

    'document.restore': async ({ revision, journal }) => {
      const current = workspace.require(revision);
      checkOf(await current.document.restore(current, journal)).buildOnceParsed();
    },

    'document.discardUnsaved': async ({ journal }) => {
      await removeJournal(journal);
      await workspace.document?.offerUnsaved();
    },

    'files.list': ({ path }) => {
      const model = workspace.current?.file.path;
      return listFolder(path ? resolveTypedPath(path) : model ? dirname(visiblePath(model)) : process.cwd());
    },

    'files.choose': (request) => {
      if (!host.chooseFile) throw new AppError('no-dialogs', 'This host has no file dialogs.');
      return host.chooseFile(request);
    },

    'files.makeFolder': ({ path }) => makeFolder(resolveTypedPath(path)),

    'files.exists': ({ path }) => existsSync(resolveTypedPath(path)),

    'files.write': async ({ path, data, encoding }) => {
      const target = resolveTypedPath(path);
      if (workspace.current) await refuseToReplaceModel(target, workspace.current.file);
      await writeWhole(target, Buffer.from(data, encoding));
    },

    'files.upload': ({ batch, name, offset, base64 }) =>
      receiveUpload(batch, name, offset, Buffer.from(base64, 'base64')),
  };
}
