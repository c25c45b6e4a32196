import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { AppError } from '../../../base/errors.ts';
import { distPath, packageRoot, workerNode } from '../../../base/paths.ts';
import { runProgram } from '../../../base/process/run-program.ts';
import { releaseName, type AbiFamily, type Installation } from './installation.ts';

export function addonPath(family: AbiFamily): string {
  return distPath('native', `${family}.node`);
}

/** Set-up compiles only the family in use, so a checkout compiles another the first time that it is wanted. */
export async function ensureAddon(installation: Installation, signal?: AbortSignal): Promise<void> {
  const { family, includeDir } = installation;
  if (!family || existsSync(addonPath(family))) return;
  const missing = `trtscope's addon for ${releaseName(installation)} has not been compiled.`;
  const script = join(packageRoot(), 'scripts', 'native.js');
  if (!existsSync(script)) throw new AppError('no-tensorrt', `${missing} Install trtscope again.`);
  const sdk = includeDir ? ['--include', includeDir] : [];
  const { ok, output } = await runProgram(workerNode(), [script, family, ...sdk], { signal });
  if (!ok) throw new AppError('no-tensorrt', `${missing} ${output.trim().split('\n').at(-1)}`);
}
