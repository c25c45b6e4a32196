import { setFlagsFromString } from 'node:v8';

/** In bytes of bytecode that a function has run: eleven times V8's own. */
const BUDGET = 1_500_000;

/**
 * A model of a few thousand nodes is read before its reader's optimised code is ready, and making that code takes
 * a core from the browser. Large models still get it. Only Node 20's V8 has this flag.
 */
export function optimiseLater(): void {
  if (process.versions.v8.startsWith('11.3.')) setFlagsFromString(`--interrupt-budget=${BUDGET}`);
}
