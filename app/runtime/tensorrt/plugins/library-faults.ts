/** Why a plugin library gives no plugins, from its file or from the loader's words. */
import { basename } from 'node:path';
import { readElf } from '../installations/elf.ts';
import { releaseName, type Release } from '../installations/installation.ts';
import type { LibraryFault } from './plugins.ts';

function fault(path: string, rule: LibraryFault['rule'], what: string, advice: string): LibraryFault {
  return { rule, explanation: `${basename(path)} ${what}`, advice };
}

export function rtxFault(path: string): LibraryFault {
  const advice = 'Use TensorRT 10 or 11 for a model that needs plugins.';
  return fault(path, 'no-plugins-in-rtx', 'was not loaded, since TensorRT-RTX takes no plugins.', advice);
}

export function noCreatorsFault(path: string): LibraryFault {
  return fault(
    path,
    'no-creators',
    'was loaded, but added no plugin creator: it registers none, or only ones that were already there.',
    'A plugin library uses REGISTER_TENSORRT_PLUGIN, or exports getCreators and setLoggerFinder as extern "C".',
  );
}

/** What shows without running any of it. A library for another TensorRT could load, and then corrupt this one. */
export function faultInFile(path: string, release: Release): LibraryFault | null {
  if (process.platform !== 'linux') return null;
  const elf = readElf(path);
  if (!elf) {
    const advice = 'Name the .so file that the plugin was compiled into, and check that it was copied whole.';
    return fault(path, 'not-a-library', 'is not a 64-bit Linux shared library.', advice);
  }
  if (elf.arch !== process.arch) {
    const what = `was compiled for another processor (${elf.arch}; this is ${process.arch}).`;
    return fault(path, 'other-processor', what, 'Compile it again on this machine.');
  }
  const needed = /\0(libnvinfer(?:_plugin)?\.so\.(\d+))\0/.exec(elf.dynamicStrings);
  if (!needed || needed[2] === release.version.split('.')[0]) return null;
  return fault(
    path,
    'other-tensorrt',
    `was built for TensorRT ${needed[2]} (it needs ${needed[1]}), and this is ${releaseName(release)}.`,
    `Compile it again against the headers and libraries of ${releaseName(release)}.`,
  );
}

export function faultOfLoader(path: string, said: string, release: Release): LibraryFault {
  const missing = /^(.+): cannot open shared object file/.exec(said)?.[1];
  if (missing && missing !== path) {
    const advice = 'Install it, or add its folder to LD_LIBRARY_PATH before starting trtscope.';
    return fault(path, 'missing-dependency', `needs ${missing}, which was not found.`, advice);
  }
  const symbol = /undefined symbol: ([^\s,]+)/.exec(said)?.[1];
  if (symbol) {
    const advice = /nvinfer/.test(symbol)
      ? `It was built for another release. Compile it again against ${releaseName(release)}.`
      : 'Link it with the library that defines that symbol; c++filt spells the name out.';
    return fault(path, 'missing-symbol', `uses ${symbol}, which none of its libraries defines.`, advice);
  }
  const newer = /version [`']([^']+)' not found/.exec(said)?.[1];
  if (newer) {
    const what = `needs ${newer}, which this system's libraries lack.`;
    return fault(path, 'missing-dependency', what, 'Compile it again on this machine.');
  }
  return fault(
    path,
    'load-failed',
    `could not be loaded: ${said.trim().replace(/\.$/, '')}.`,
    `Check that it was built for ${releaseName(release)}, that the libraries it needs are installed, and that no other library has the same creators.`,
  );
}
