// Writes app/tasks/doctor/log/api-history.json: which releases of TensorRT declare each class, method and constant.
//   node scripts/api-history.js TENSORRT_CLONE ONNX_TENSORRT_CLONE
// The clones are of github.com/NVIDIA/TensorRT and github.com/onnx/onnx-tensorrt, with their tags.
// The headers that set-up has fetched add TensorRT-RTX and the newest TensorRT.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { listDeclarations } from './api-history/declarations.js';
import { importProduct } from './setup/product.js';
import { root } from './setup/steps.js';

const { fetchedHeadersRoot } = await importProduct('runtime/tensorrt/installations/headers.ts');
const { releaseOfHeader } = await importProduct('runtime/tensorrt/installations/inspect-folder.ts');
const { inReleaseOrder } = await importProduct('runtime/tensorrt/installations/installation.ts');

/** The others hold the library's side of each class, or the safety runtime's classes of the same names. */
const PUBLIC_HEADER =
  /^Nv(?!InferImpl|InferSafe|InferForwardDecl|InferConsistency|InferPython|Caffe|Uff|Utils)\w+\.h$/;

const [coreClone, parserClone] = process.argv.slice(2);
if (!parserClone) throw new Error('Name a clone of NVIDIA/TensorRT and one of onnx/onnx-tensorrt.');
const git = (clone, ...args) =>
  execFileSync('git', ['-C', clone, ...args], { encoding: 'latin1', maxBuffer: 2 ** 26, stdio: 'pipe' });

const PARSER_HEADER = 'NvOnnxParser.h';

/** Before 10.14 the parser's header is only in its own repository, at the commit that a release pins. */
function pinnedParserHeader(tag) {
  const commit = git(coreClone, 'ls-tree', tag, 'parsers/onnx').split(/\s/)[2];
  try {
    return git(parserClone, 'show', `${commit}:${PARSER_HEADER}`);
  } catch {
    console.error(`The parser's clone lacks the commit of ${tag}, so its newest header stands in.`);
    const newest = git(parserClone, 'log', '--all', '-1', '--format=%H', '--', PARSER_HEADER).trim();
    return git(parserClone, 'show', `${newest}:${PARSER_HEADER}`);
  }
}

/** Each is the names of a release's headers, and a way to read one. */
function* headerSets() {
  for (const folder of readdirSync(fetchedHeadersRoot()).map((name) => join(fetchedHeadersRoot(), name))) {
    yield { names: readdirSync(folder), read: (name) => readFileSync(join(folder, name), 'latin1') };
  }
  for (const tag of git(coreClone, 'tag', '--sort=-creatordate').trim().split('\n')) {
    const own = git(coreClone, 'ls-tree', '--name-only', `${tag}:include`).trim().split('\n');
    const read = (name) =>
      own.includes(name) ? git(coreClone, 'show', `${tag}:include/${name}`) : pinnedParserHeader(tag);
    yield { names: [...new Set([...own, PARSER_HEADER])], read };
  }
}

const found = new Map();
for (const { names, read } of headerSets()) {
  if (!names.includes('NvInferVersion.h')) continue;
  const release = releaseOfHeader(read('NvInferVersion.h'));
  const label = `${release.product === 'tensorrt-rtx' ? 'rtx' : ''}${release.version.split('.').slice(0, 2).join('.')}`;
  if (found.has(label)) continue;
  const declarations = names
    .filter((name) => PUBLIC_HEADER.test(name))
    .flatMap((name) => listDeclarations(read(name)));
  found.set(label, { ...release, label, declarations });
}
const releases = [...found.values()].sort(inReleaseOrder);

const presence = new Map();
const [bases, successors] = [{}, {}];
for (const { label, declarations } of releases) {
  for (const { owner, name, bases: own, successor } of declarations) {
    if (owner === undefined || name === 'mImpl') continue;
    const key = `${owner}::${name}`;
    presence.set(key, (presence.get(key) ?? new Set()).add(label));
    if (own.length > 0) bases[name] = [...new Set([...(bases[name]?.split(' ') ?? []), ...own])].join(' ');
    if (successor) successors[key] = successor;
  }
}

/** "6.0-9.2 10.8-11.4 rtx1.3-rtx1.7" */
function spans(labels) {
  const runs = [];
  for (const [at, { label, product }] of releases.entries()) {
    const before = releases[at - 1];
    if (!labels.has(label)) continue;
    if (before?.product === product && labels.has(before.label)) runs.at(-1)[1] = label;
    else runs.push([label, label]);
  }
  return runs.map((run) => run.join('-')).join(' ');
}

const members = {};
for (const key of [...presence.keys()].sort()) {
  const [owner, name] = key.split('::');
  const groups = (members[owner] ??= {});
  const span = spans(presence.get(key));
  groups[span] = groups[span] ? `${groups[span]} ${name}` : name;
}

const about =
  'Written by scripts/api-history.js from the public headers of TensorRT and onnx-tensorrt (Apache-2.0).';
const history = { about, releases: releases.map(({ label }) => label).join(' '), members, bases, successors };
writeFileSync(join(root, 'app/tasks/doctor/log/api-history.json'), `${JSON.stringify(history, null, 2)}\n`);
console.log(`${presence.size} names in ${releases.length} releases: ${history.releases}`);
