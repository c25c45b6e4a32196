import { readFileSync } from 'node:fs';
import { extname, join } from 'node:path';
import { distPath } from '../app/base/paths.ts';
import { isInside } from '../app/model/onnx/external-data.ts';

const CONTENT_TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
  '.png': 'image/png',
  '.woff2': 'font/woff2',
};

/** The page's own meta tag holds the rest of its policy; a meta tag cannot forbid framing. */
const HEADERS = {
  'Content-Security-Policy': "frame-ancestors 'none'",
  'X-Content-Type-Options': 'nosniff',
  // The address holds the token.
  'Referrer-Policy': 'no-referrer',
  'Cache-Control': 'no-cache',
};

export interface ScreenFile {
  readonly body: Buffer<ArrayBuffer>;
  readonly headers: Record<string, string>;
  readonly isPage: boolean;
}

/** The built screen's file for the path of a URL, or null. Both hosts serve through this. */
export function screenFile(urlPath: string): ScreenFile | null {
  const folder = distPath('renderer');
  try {
    const path = join(folder, urlPath === '/' ? 'index.html' : decodeURIComponent(urlPath));
    const type = CONTENT_TYPES[extname(path)];
    if (!type || !isInside(folder, path)) return null;
    return {
      body: readFileSync(path),
      headers: { ...HEADERS, 'Content-Type': type },
      isPage: type.includes('html'),
    };
  } catch {
    return null;
  }
}
