import type { Command } from 'commander';
import { releaseName } from '../../../app/runtime/tensorrt/installations/installation.ts';
import {
  DEFAULT_RTX_VERSION,
  RTX_LICENCE_NOTICE,
  RTX_LICENCE_URL,
} from '../../../app/runtime/tensorrt/installations/rtx-package.ts';
import { clearProgress, interruption, printable, showProgress } from '../terminal.ts';

async function install(typed: string): Promise<void> {
  const { installedRtx, installRtx, normalRtxVersion } =
    await import('../../../app/runtime/tensorrt/installations/install-rtx.ts');
  const version = normalRtxVersion(typed);
  const present = installedRtx(version);
  if (!present) process.stderr.write(`${RTX_LICENCE_NOTICE}: ${RTX_LICENCE_URL}\n`);
  const onProgress = (text: string) => showProgress(`TensorRT-RTX ${version}: ${text}`);
  const installation = present ?? (await installRtx(version, { signal: interruption(), onProgress }));
  clearProgress();
  const state = present ? 'is already' : 'is now';
  console.log(`${releaseName(installation)} ${state} in ${printable(installation.folder)}`);
}

export function addInstallCommand(program: Command): void {
  program
    .command('install')
    .summary('fetch TensorRT-RTX, which needs no GPU')
    .description(
      "Fetch a release of TensorRT-RTX with pip into trtscope's cache folder. It parses and builds with no GPU, and no Python environment is changed.",
    )
    .argument('[version]', 'such as 1.4 or 1.7.1.116', DEFAULT_RTX_VERSION)
    .action(install);
}
