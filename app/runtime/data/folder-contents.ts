/** What kind of samples a folder holds. */
import { readdir, stat } from 'node:fs/promises';
import { extname, join } from 'node:path';
import { formatCount, formatNumber } from '../../base/counts.ts';
import { AppError } from '../../base/errors.ts';
import { cannot } from '../../base/files/file-error.ts';
import { compareNaturally } from '../../base/natural-order.ts';

export interface FolderContents {
  readonly kind: 'npz' | 'test-sets' | 'npy' | 'images';
  /** Relative to the folder, in natural order. A test set is a folder, which may be `.`. */
  readonly samples: readonly string[];
  readonly notes: readonly string[];
}

export const IMAGE_FILE = /\.(jpe?g|jfif|png)$/i;
export const TEST_INPUT_FILE = /^input_(\d+)\.pb$/;
/** Images are often sorted into a folder for each class. */
const MOST_DEPTH = 2;
/** Ends the search soon when a folder such as the home folder is given. */
const MOST_ENTRIES = 200_000;

export async function listFolder(folder: string) {
  const entries = await readdir(folder, { withFileTypes: true }).catch(cannot('read', folder));
  const [files, folders]: [string[], string[]] = [[], []];
  // Hidden files include the `._cat.jpg` that macOS puts beside `cat.jpg`.
  for (const entry of entries.filter(({ name }) => !name.startsWith('.') && name !== '__MACOSX')) {
    const target = entry.isSymbolicLink() ? await stat(join(folder, entry.name)).catch(() => entry) : entry;
    (target.isDirectory() ? folders : files).push(entry.name);
  }
  return { files: files.sort(compareNaturally), folders: folders.sort(compareNaturally) };
}

export async function folderContents(folder: string): Promise<FolderContents> {
  const { files, folders } = await listFolder(folder);
  const contents = (kind: FolderContents['kind'], samples: readonly string[], all: readonly string[]) => {
    const used = new Set(samples);
    return { kind, samples, notes: passedOver(all.filter((name) => !used.has(name))) };
  };
  const testSets = folders.filter((name) => /^test_data_set_\d+$/.test(name));
  if (testSets.length) return contents('test-sets', testSets, []);
  if (files.some((name) => TEST_INPUT_FILE.test(name))) return contents('test-sets', ['.'], []);

  // The kind that most files are of wins, so that labels.npy among images, or a plot among arrays, does no harm.
  const arrays = (['npz', 'npy'] as const).map((kind) =>
    contents(
      kind,
      files.filter((name) => extname(name).toLowerCase() === `.${kind}`),
      files,
    ),
  );
  const all = arrays.some(({ samples }) => samples.length > 1)
    ? files
    : await filesBelow(folder, files, folders);
  const images = contents(
    'images',
    all.filter((name) => IMAGE_FILE.test(name)),
    all,
  );
  const [best] = [...arrays, images].sort((a, b) => b.samples.length - a.samples.length);
  if (best!.samples.length) return best!;
  throw new AppError(
    'bad-input',
    `${folder} holds no samples: no .npz or .npy files, no test_data_set_N folders, and no JPEG or PNG images.`,
  );
}

async function filesBelow(
  root: string,
  files: readonly string[],
  folders: readonly string[],
): Promise<string[]> {
  const found = [...files];
  const waiting = folders.map((path) => ({ path, depth: 1 }));
  for (const { path, depth } of waiting) {
    const listing = await listFolder(join(root, path));
    for (const name of listing.files) found.push(`${path}/${name}`);
    if (depth < MOST_DEPTH)
      for (const name of listing.folders) waiting.push({ path: `${path}/${name}`, depth: depth + 1 });
    if (found.length + waiting.length > MOST_ENTRIES)
      throw new AppError(
        'bad-input',
        `${root} holds more than ${formatNumber(MOST_ENTRIES)} files. Give a folder with fewer.`,
      );
  }
  return found;
}

function passedOver(names: readonly string[]): string[] {
  if (!names.length) return [];
  const some = names.slice(0, 3).join(', ') + (names.length > 3 ? ', …' : '');
  return [
    `${formatCount(names.length, 'other file is', 'other files are')} not used: ${some}.`.replace('….', '…'),
  ];
}
