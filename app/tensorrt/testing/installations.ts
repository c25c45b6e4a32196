import { copyFileSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { scratchFolder } from '../../testing/scratch.ts';
import { installationAt, installationNamed } from '../find-installations.ts';
import type { Installation } from '../installation.ts';

/** The real core library of one release of TensorRT-RTX, beside the real parser of another. */
export function mixedInstallation(coreVersion: string, parserVersion: string): Installation {
  const folder = scratchFolder();
  const { core } = installationNamed(coreVersion).libraries;
  const parser = installationNamed(parserVersion).libraries.parser!;
  symlinkSync(core, join(folder, basename(core)));
  copyFileSync(parser, join(folder, basename(parser)));
  return installationAt(folder);
}
