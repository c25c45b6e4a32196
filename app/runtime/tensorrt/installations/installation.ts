/** What a TensorRT installation is, and what its version lets it do. Pure, so the screen uses it too. */

export type Product = 'tensorrt' | 'tensorrt-rtx';

/** Releases that share a binary layout. The addon is compiled once for each. */
export type AbiFamily = 'trt-10' | 'trt-11' | 'rtx-1.3' | 'rtx-1.5';

export interface Release {
  readonly product: Product;
  /** `major.minor.patch.build`, or as much of it as the files tell without being loaded. */
  readonly version: string;
}

/** How an installation was found, in the words that users see. */
export const SOURCE_NAMES = {
  managed: 'fetched by trtscope',
  chosen: 'chosen folder',
  'environment-variable': 'environment variable',
  'library-path': 'library path',
  python: 'Python environment',
  conda: 'conda environment',
  system: 'system',
  sdk: 'SDK',
} as const;

export type InstallationSource = keyof typeof SOURCE_NAMES;

export interface Installation extends Release {
  /** The core library's path, with the links in its folder's path resolved. */
  readonly id: string;
  /** Where the libraries are. `--tensorrt` takes it. */
  readonly folder: string;
  readonly source: InstallationSource;
  /** Null for a release that this trtscope cannot drive. */
  readonly family: AbiFamily | null;
  readonly libraries: {
    readonly core: string;
    readonly parser: string | null;
    /** NVIDIA's standard plugins. TensorRT-RTX has none. */
    readonly plugins: string | null;
  };
  /** The folder that holds its `NvInfer.h`. Wheels have none. */
  readonly includeDir: string | null;
}

export function productName(product: Product): string {
  return product === 'tensorrt-rtx' ? 'TensorRT-RTX' : 'TensorRT';
}

/** With all four parts of the version, which a bug report needs. */
export function libraryName({ product, version }: Record<keyof Release, string>): string {
  return `${productName(product as Product)} ${version}`;
}

/** "TensorRT-RTX 1.7.1" */
export function releaseName({ product, version }: Release): string {
  return `${productName(product)} ${version.split('.').slice(0, 3).join('.')}`;
}

/** Negative when `a` is older. A missing part counts as zero. */
export function compareVersions(a: string, b: string): number {
  const [left, right] = [a.split('.'), b.split('.')];
  for (let part = 0; part < Math.max(left.length, right.length); part++) {
    const difference = Number(left[part] ?? 0) - Number(right[part] ?? 0);
    if (difference) return difference;
  }
  return 0;
}

/** TensorRT before TensorRT-RTX, and within each the oldest first. */
export function inReleaseOrder(a: Release, b: Release): number {
  return a.product.localeCompare(b.product) || compareVersions(a.version, b.version);
}

/** Whether a version, or the start of one such as "1.4", names this release. */
export function isRelease({ version }: Release, name: string): boolean {
  return `${version}.`.startsWith(`${name}.`);
}

export function familyOf({ product, version }: Release): AbiFamily | null {
  const [major, minor] = version.split('.').map(Number);
  if (product === 'tensorrt') return major === 10 ? 'trt-10' : major === 11 ? 'trt-11' : null;
  if (major !== 1 || (minor !== undefined && minor < 3)) return null;
  // With no minor known this is a first guess, which the worker corrects once the library has answered.
  return minor !== undefined && minor < 5 ? 'rtx-1.3' : 'rtx-1.5';
}

/** The first release of each product that has something. Null: that product never has it. */
export type Since = { readonly [P in Product]: string | null };

export function has(release: Release, since: Since): boolean {
  const first = since[release.product];
  return first !== null && compareVersions(release.version, first) >= 0;
}

/** Why an installation cannot parse, as far as its files tell. Null when nothing is seen to be wrong. */
export function whyUnusable(installation: Installation): string | null {
  const name = `${releaseName(installation)} in ${installation.folder}`;
  if (!installation.family) {
    return `${name} has a binary layout that this trtscope does not know. It drives TensorRT 10 and 11, and TensorRT-RTX 1.3 and later 1.x.`;
  }
  if (!installation.libraries.parser) {
    return `${name} has no ONNX parser library beside it. Install the parser of the same release.`;
  }
  return null;
}
