/** A caller is the code, or the configuration, that runs an engine in the user's own program or server. */

export const CALLER_KINDS = ['python', 'cpp', 'triton'] as const;
export type CallerKind = (typeof CALLER_KINDS)[number];

export const CALLER_TITLES: Readonly<Record<CallerKind, string>> = {
  python: 'Python caller',
  cpp: 'C++ caller',
  triton: 'Triton model repository',
};

export interface CallerFile {
  /** Within the caller's folder, with `/` between its parts. */
  readonly name: string;
  readonly text: string;
}

export interface Caller {
  /** The one to read first comes first. */
  readonly files: readonly CallerFile[];
  /** What the user must know or do, in full sentences. The README says them too. */
  readonly notes: readonly string[];
  /** The name of the engine's copy, where the folder holds one. */
  readonly engineCopy?: string;
}

export interface WrittenCaller {
  readonly folder: string;
  readonly files: readonly string[];
  readonly notes: readonly string[];
}
