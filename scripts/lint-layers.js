// Holds the layers of app/ (docs/architecture.md). oxlint finds cycles between files, but not between folders.
import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';

/** Each layer may import those before it. */
const LAYERS = ['base', 'model', 'runtime', 'tasks', 'session'];

const RELATIVE_IMPORT = /\b(?:from|import)\s*\(?'(\.[^']+)'/g;
const rankOf = (file) => (file.startsWith('app/') ? LAYERS.indexOf(file.split('/')[1]) : -1);

/** Tests are left out: a test of one layer may need the ones above it to judge its result. */
const sources = readdirSync('app', { recursive: true })
  .map((file) => `app/${file.replaceAll('\\', '/')}`)
  .filter((file) => file.endsWith('.ts') && !file.endsWith('.test.ts'));

const faults = [];
/** For each folder, the folders that it imports, each with one import that does so. */
const folderImports = new Map();

for (const file of sources) {
  if (rankOf(file) < 0) faults.push(`${file} is in none of the layers ${LAYERS.join(', ')}.`);
  const folder = posix.dirname(file);
  if (!folderImports.has(folder)) folderImports.set(folder, new Map());
  for (const [, path] of readFileSync(file, 'utf8').matchAll(RELATIVE_IMPORT)) {
    const target = posix.join(folder, path);
    const step = `${file} imports ${target}`;
    if (target === 'package.json') continue;
    if (rankOf(target) < 0) faults.push(`${step}, which is outside the product's layers.`);
    else if (rankOf(target) > rankOf(file)) faults.push(`${step}, which is in a later layer.`);
    else if (posix.dirname(target) !== folder) folderImports.get(folder).set(posix.dirname(target), step);
  }
}

const finished = new Set();
function findCycles(folder, trail) {
  const start = trail.findIndex((visit) => visit.folder === folder);
  if (start >= 0) {
    const steps = trail.slice(start).map(({ step }) => `\n  ${step}`);
    faults.push(`These folders import each other in a cycle:${steps.join('')}`);
  } else if (!finished.has(folder)) {
    for (const [next, step] of folderImports.get(folder) ?? [])
      findCycles(next, [...trail, { folder, step }]);
    finished.add(folder);
  }
}
for (const folder of folderImports.keys()) findCycles(folder, []);

for (const fault of faults) console.error(fault);
process.exitCode = faults.length ? 1 : 0;
