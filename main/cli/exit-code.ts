/** Released: scripts depend on these. */
export const ExitCode = {
  fine: 0,
  blocked: 1,
  /** Wrong usage, or a path that cannot be read or written. */
  usage: 2,
  /** No usable TensorRT, or the verdict `unchecked`. */
  noAnswer: 3,
  /** The results are wrong: a mismatch, or an error budget that cannot be held. */
  wrongResults: 4,
  /** The shell's convention for Ctrl+C. */
  interrupted: 130,
} as const;

const NO_ANSWER = new Set([
  'internal',
  'no-tensorrt',
  'no-onnx-runtime',
  'runtime-crashed',
  'worker-killed',
  'engine-lost',
  'no-gpu',
  'engine-unloadable',
  'run-failed',
]);

/** For a command that ends in a thrown error. Commands that reach a verdict set `process.exitCode` themselves. */
export function exitCodeOfFailure(code: string): number {
  if (code === 'cancelled') return ExitCode.interrupted;
  if (code === 'exceeds-budget') return ExitCode.wrongResults;
  return NO_ANSWER.has(code) ? ExitCode.noAnswer : ExitCode.usage;
}
