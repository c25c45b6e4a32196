import type { Finding } from './finding.ts';

export interface LogMatch {
  /** The pattern's named groups. */
  readonly found: Readonly<Record<string, string | undefined>>;
  /** The line that matched, and the few lines before and after it. */
  readonly line: string;
  readonly nearby: string;
  /** Whether a pattern occurs anywhere in the log. Its first match is remembered. */
  readonly anywhere: (pattern: RegExp) => RegExpExecArray | null;
}

export type Diagnosis = Omit<Finding, 'severity'> & Partial<Pick<Finding, 'severity'>>;

export interface LogRule {
  /** Matched against a log whose quotes are all `'`. A space stands for any white space, line breaks too. */
  readonly patterns: readonly RegExp[];
  /** Null for a match that turns out to be none of the doctor's business. Equal titles make one finding. */
  explain(match: LogMatch): Diagnosis | null;
}

/** Errors such as a missing GLIBC version happen everywhere, and are explained only in logs of this field. */
export const OUR_FIELD = /nvinfer|tensorrt|nvonnx|onnx|cuda|nvcc|torch|trtexec|trtscope|\.cuh?\b/i;

/** For a rule whose words do not depend on the match. */
export function fixedRule(patterns: readonly RegExp[], diagnosis: Diagnosis, onlyWith?: RegExp): LogRule {
  return { patterns, explain: ({ anywhere }) => (!onlyWith || anywhere(onlyWith) ? diagnosis : null) };
}
