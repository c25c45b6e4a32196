import { copyFileSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import {
  installationAt,
  installationNamed,
} from '../../app/runtime/tensorrt/installations/find-installations.ts';
import type { Installation } from '../../app/runtime/tensorrt/installations/installation.ts';
import { scratchFolder } from './scratch.ts';

/** The real core library of one release of TensorRT-RTX, beside the real parser of another. */
export function mixedInstallation(coreVersion: string, parserVersion: string): Installation {
  const folder = scratchFolder();
  const { core } = installationNamed(coreVersion).libraries;
  const parser = installationNamed(parserVersion).libraries.parser!;
  symlinkSync(core, join(folder, basename(core)));
  copyFileSync(parser, join(folder, basename(parser)));
  return installationAt(folder);
}
