/** One line of the table that `npm run bench` prints. */
export interface Row {
  readonly work: string;
  readonly ours: string;
  readonly peer: string;
  readonly goal: string;
  readonly met: boolean;
}

export interface BenchOptions {
  /** The folder that holds the models. */
  readonly models: string;
  readonly netron: string;
  /** A built checkout of release 0.1.0. */
  readonly release?: string;
  readonly python: string;
  readonly runs: number;
}

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1]!;
}

export async function repeat<Result>(runs: number, run: () => Promise<Result>): Promise<Result[]> {
  const results: Result[] = [];
  while (results.length < runs) results.push(await run());
  return results;
}

export const seconds = (milliseconds: number): string => `${(milliseconds / 1000).toFixed(2)} s`;
