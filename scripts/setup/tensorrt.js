import { dropStaleAddons, ensureAddon } from './addon.js';
import { importProduct } from './product.js';
import { say, signal, step } from './steps.js';

const { installedRtx, installRtx } = await importProduct('runtime/tensorrt/installations/install-rtx.ts');
const { defaultInstallation } = await importProduct('runtime/tensorrt/installations/find-installations.ts');
const { familyOf } = await importProduct('runtime/tensorrt/installations/installation.ts');
const { DEFAULT_RTX_VERSION, RTX_LICENCE_NOTICE, RTX_LICENCE_URL } = await importProduct(
  'runtime/tensorrt/installations/rtx-package.ts',
);

export async function ensureRtx(...versions) {
  const missing = versions.filter((version) => !installedRtx(version));
  if (missing.length > 0) say(`${RTX_LICENCE_NOTICE}: ${RTX_LICENCE_URL}`);
  for (const version of missing) {
    await step(`Fetching TensorRT-RTX ${version} with pip`, () => installRtx(version, { signal }));
  }
}

/** Tasks that fetch TensorRT-RTX when there is no TensorRT to use, and compile the addon for the one in use. */
export function tensorrtTasks() {
  dropStaleAddons();
  // TRTSCOPE_TENSORRT may name a folder that holds none, which is reported like any other failed task.
  const found = Promise.resolve().then(() => defaultInstallation());
  const rtxFamily = familyOf({ product: 'tensorrt-rtx', version: DEFAULT_RTX_VERSION });
  return [
    found.then((installation) => installation ?? ensureRtx(DEFAULT_RTX_VERSION)),
    found.then((installation) =>
      ensureAddon(installation?.family ?? rtxFamily, { sdkInclude: installation?.includeDir }),
    ),
  ];
}
