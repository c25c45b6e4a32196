import { StoredJson } from '../../../base/files/stored-json.ts';
import { VERBOSITIES, type Verbosity } from './log.ts';
import { PARSER_FLAG_NAMES, type ParserFlags } from './parser-flags.ts';

/** What the app remembers. Commands never read it, so that they give the same answer to everyone. */
export interface Choices {
  /** The core library of the installation last picked. */
  readonly library: string | null;
  /** Searched besides the usual places. */
  readonly folders: readonly string[];
  readonly parserFlags: ParserFlags;
  readonly stronglyTyped: boolean;
  readonly verbosity: Verbosity;
}

/** Keeps only the flags that this release knows. */
export function readParserFlags(given: unknown): ParserFlags {
  const flags = Object(given) as Record<string, unknown>;
  const known = PARSER_FLAG_NAMES.filter((flag) => typeof flags[flag] === 'boolean');
  return Object.fromEntries(known.map((flag) => [flag, flags[flag]]));
}

export function storedChoices(warn: (message: string) => void): StoredJson<Choices> {
  const parse = (stored: Record<string, unknown>): Choices => ({
    library: typeof stored.library === 'string' ? stored.library : null,
    folders: Array.isArray(stored.folders) ? stored.folders.filter((each) => typeof each === 'string') : [],
    parserFlags: readParserFlags(stored.parserFlags),
    stronglyTyped: stored.stronglyTyped === true,
    verbosity: VERBOSITIES.find((known) => known === stored.verbosity) ?? 'warning',
  });
  return new StoredJson({ file: 'tensorrt.json', schemaVersion: 1, parse }, warn);
}
