import { AppError } from '../../../base/errors.ts';
import { REPLY_FD } from '../../../base/process/messages.ts';
import { familyOf, releaseName, whyUnusable } from '../installations/installation.ts';
import { capabilitiesOf, type LibraryInfo } from '../library/library.ts';
import { SEVERITIES } from '../library/log.ts';
import { requireInstallation, type Toolchain } from '../library/toolchain.ts';
import { loadAddon, type Addon } from './addon.ts';

/** Chooses the addon by the library's own version, before any object exists whose layout could differ. */
export function openLibrary(toolchain: Toolchain): { addon: Addon; library: LibraryInfo } {
  const installation = requireInstallation(toolchain);
  const { product, libraries, folder } = installation;
  try {
    let addon = loadAddon(installation.family!);
    addon.connect(REPLY_FD);
    const release = { product, version: addon.readVersion(libraries.core) };
    const family = familyOf(release);
    if (!family) throw new AppError('no-tensorrt', whyUnusable({ ...installation, ...release, family })!);
    if (family !== installation.family) {
      addon = loadAddon(family);
      addon.connect(REPLY_FD);
    }
    addon.setVerbosity(SEVERITIES.indexOf(toolchain.verbosity));
    const parserVersion = addon.open({ core: libraries.core, parser: libraries.parser! });
    const library = {
      ...release,
      family,
      parserVersion,
      addonHeaders: addon.headerVersion,
      standardPlugins: loadStandardPlugins(addon, libraries.plugins),
      capabilities: capabilitiesOf(release, addon.headerVersion),
    };
    return { addon, library };
  } catch (error) {
    if (error instanceof AppError) throw error;
    const cause = (error as Error).message.replace(/\.?\s*$/, '');
    throw new AppError(
      'no-tensorrt',
      `${releaseName(installation)} in ${folder} cannot be loaded: ${cause}. Run "trtscope doctor".`,
    );
  }
}

/** Most models need none of them, so a failure here is reported and is not fatal. */
function loadStandardPlugins(addon: Addon, path: string | null): LibraryInfo['standardPlugins'] {
  if (!path) return 'absent';
  try {
    addon.loadStandardPlugins(path);
    return 'loaded';
  } catch (error) {
    return { error: (error as Error).message };
  }
}
