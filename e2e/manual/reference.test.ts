import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { packageRoot } from '../../app/base/paths.ts';
import { commandsPage, fixListPage } from './reference-pages.ts';

const docs = join(packageRoot(), 'docs');

test('docs/commands.md lists every flag', () =>
  expect(commandsPage()).toMatchFileSnapshot(join(docs, 'commands.md')));

test('docs/fix-list.md lists every fix', () =>
  expect(fixListPage()).toMatchFileSnapshot(join(docs, 'fix-list.md')));

const prose = (path) => readFileSync(path, 'utf8').replace(/^```[^]*?^```/gm, '');

/** As GitHub makes them. */
const anchors = (path) =>
  [...prose(path).matchAll(/^#+ (.+)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test('every link leads to a page and a heading that exist', () => {
  const pages = [
    ...readdirSync(packageRoot()).map((name) => join(packageRoot(), name)),
    ...readdirSync(docs, { recursive: true }).map((name) => join(docs, name)),
  ].filter((path) => path.endsWith('.md'));
  const links = pages.flatMap((page) =>
    [...prose(page).matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)].map(([, file, anchor]) => ({
      page,
      target: file ? resolve(dirname(page), file) : page,
      anchor,
    })),
  );
  expect(links).not.toEqual([]);
  const works = ({ target, anchor }) => existsSync(target) && (!anchor || anchors(target).includes(anchor));
  expect(links.filter((link) => !works(link))).toEqual([]);
});
