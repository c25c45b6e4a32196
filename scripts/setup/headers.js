// TensorRT's headers are Apache-2.0, but its wheels lack them. The crate trtx-sys carries copies.
import { cpSync, existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { importProduct } from './product.js';
import { inDraft, publish, run, SetupError, step, works } from './steps.js';

export const { FAMILY_HEADERS } = await importProduct('runtime/tensorrt/installations/family-headers.ts');
const { readHeaderRelease } = await importProduct('runtime/tensorrt/installations/inspect-folder.ts');
const { familyOf } = await importProduct('runtime/tensorrt/installations/installation.ts');
const { fetchedHeadersRoot } = await importProduct('runtime/tensorrt/installations/headers.ts');

const failure =
  "cargo could not fetch TensorRT's headers (the crate trtx-sys); check the network and try again.";

/** Where cargo, or else `cargo vendor`, has unpacked the crate. Its folder's name may end in `+rtx1.7`. */
function findCrate(version, parents) {
  const isCrate = (name) => name.split('+')[0] === `trtx-sys-${version}`;
  return parents
    .flatMap((parent) =>
      readdirSync(parent)
        .filter(isCrate)
        .map((name) => join(parent, name, 'TensorRT-Headers')),
    )
    .find((folder) => existsSync(folder));
}

/** Nothing of the crate is compiled or run. */
async function fetchCrate(version, draft) {
  // `cargo info` takes this one crate, but came only with cargo 1.82.
  if (works('cargo', 'info', '--help')) {
    await run('cargo', ['info', `trtx-sys@${version}`], { cwd: draft, failure });
    const sources = join(process.env.CARGO_HOME ?? join(homedir(), '.cargo'), 'registry', 'src');
    const registries = existsSync(sources) ? readdirSync(sources).map((name) => join(sources, name)) : [];
    const found = findCrate(version, registries);
    if (found) return found;
  }
  mkdirSync(join(draft, 'src'));
  writeFileSync(join(draft, 'src', 'lib.rs'), '');
  writeFileSync(
    join(draft, 'Cargo.toml'),
    `[package]\nname = "headers"\nversion = "0.0.0"\n[workspace]\n[dependencies]\ntrtx-sys = "=${version}"\n`,
  );
  await run('cargo', ['vendor', '--versioned-dirs', '--respect-source-config'], { cwd: draft, failure });
  const found = findCrate(version, [join(draft, 'vendor')]);
  if (!found) throw new SetupError(failure);
  return found;
}

const fetches = new Map();

async function fetchHeaders(version) {
  if (!works('cargo', '--version')) {
    throw new SetupError(
      "TensorRT's headers are fetched with cargo, which is missing: install Rust (rustup, or the cargo package), or set TRTSCOPE_TENSORRT to an SDK that has include/.",
    );
  }
  return step(`Fetching TensorRT's headers (trtx-sys ${version}, Apache-2.0)`, () =>
    inDraft(fetchedHeadersRoot(), async (draft) => {
      const copy = join(draft, 'headers');
      cpSync(await fetchCrate(version, draft), copy, { recursive: true });
      for (const folder of readdirSync(copy).filter((name) => name.startsWith('TRT-'))) {
        publish(join(copy, folder), join(fetchedHeadersRoot(), folder));
      }
    }),
  );
}

/** Headers of another family would compile, into an addon that calls the wrong methods. */
function serves(include, family) {
  const release = readHeaderRelease(include);
  return !!release && familyOf(release) === family && existsSync(join(include, 'NvOnnxParser.h'));
}

/** The folder that holds a family's `NvInfer.h`. An SDK's own `include/` serves when the crate's is not at hand. */
export async function headersFor(family, sdkInclude) {
  const { crate, folder } = FAMILY_HEADERS[family];
  const fetched = join(fetchedHeadersRoot(), folder);
  if (existsSync(fetched)) return fetched;
  if (sdkInclude && serves(sdkInclude, family)) return sdkInclude;
  if (!fetches.has(crate)) fetches.set(crate, fetchHeaders(crate));
  await fetches.get(crate);
  return fetched;
}
