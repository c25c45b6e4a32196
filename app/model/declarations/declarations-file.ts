/** The file of `--ops`, which the app's form writes too. */
import { readFile } from 'node:fs/promises';
import * as z from 'zod/mini';
import { AppError } from '../../base/errors.ts';
import { cannot } from '../../base/files/file-error.ts';
import { parseJson } from '../../base/json.ts';
import { findDeclarationFaults } from './check-declaration.ts';
import { declareSameOperator, TENSORRT_TYPES, type Declaration } from './declaration.ts';
import { ExpressionError, parseTerm } from './parse-expression.ts';

export const DECLARATIONS_VERSION = 1;
const MAX_FAULTS_SHOWN = 10;

const KIND_NAMES: Record<string, string> = {
  string: 'text in quotes',
  array: 'a list in [ ]',
  object: 'an object in { }',
  record: 'an object in { }',
};

const trimmed = z.string().check(z.trim());

const dtype = z.pipe(
  trimmed,
  z.union([z.enum(TENSORRT_TYPES), z.templateLiteral(['in', z.int().check(z.nonnegative())])], {
    error: ({ input }) =>
      `${JSON.stringify(input)} is not a type. Write one of ${TENSORRT_TYPES.join(', ')}, or in0 for the type of input 0.`,
  }),
);

const term = z
  .pipe(
    z.union([z.string(), z.number()], { error: 'Expected an expression in quotes, or a number.' }),
    z.transform(String),
  )
  .check(
    z.superRefine((text, context) => {
      try {
        parseTerm(text);
      } catch (error) {
        if (!(error instanceof ExpressionError)) throw error;
        const shown = JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text);
        context.addIssue({
          code: 'custom',
          message: `At character ${error.start + 1} of ${shown}: ${error.message}`,
        });
      }
    }),
  );

const outputs = z.array(z.object({ dtype, shape: z.array(term) })).check(
  z.minLength(1, 'An operator needs at least one output.'),
  z.superRefine(
    (list, context) => {
      const parsed = list.map((output) => ({ dtype: output.dtype, terms: output.shape.map(parseTerm) }));
      for (const { output, term: position, message } of findDeclarationFaults(parsed)) {
        context.addIssue({ code: 'custom', path: [output, 'shape', position], message });
      }
    },
    { when: ({ issues }) => issues.length === 0 },
  ),
);

const attributeDefault = z.union([z.int(), z.array(z.int())], {
  error: 'Expected an integer, or a list of them.',
});

const declaration = z.object({
  op: trimmed.check(z.minLength(1, 'The name of the operator is empty.')),
  domain: z.optional(trimmed),
  description: z.optional(z.string()),
  defaults: z.optional(z.record(z.string(), attributeDefault)),
  outputs,
});

const file = z.object({
  schemaVersion: z.literal(DECLARATIONS_VERSION, {
    error: ({ input }) =>
      typeof input === 'number' && input > DECLARATIONS_VERSION
        ? `Version ${input} needs a newer trtscope; this one reads version ${DECLARATIONS_VERSION}.`
        : `Expected "schemaVersion": ${DECLARATIONS_VERSION}.`,
  }),
  ops: z.array(declaration).check(
    z.superRefine((ops, context) => {
      ops.forEach((op, position) => {
        const first = ops.findIndex((other) => declareSameOperator(op, other));
        if (first === position) return;
        context.addIssue({
          code: 'custom',
          path: [position],
          message: `${op.op} is already declared, in ops[${first}].`,
        });
      });
    }),
  ),
});

/** Checks a file's content. `source` names it in the error, which lists the faults with their places. */
export function validateDeclarations(content: unknown, source: string): Declaration[] {
  const result = file.safeParse(content, {
    error(issue) {
      if (issue.code !== 'invalid_type') return undefined;
      return issue.input === undefined
        ? 'This is missing.'
        : `Expected ${KIND_NAMES[issue.expected] ?? 'an integer'}.`;
    },
  });
  if (result.success) return result.data.ops;
  const faults = result.error.issues.map(({ path, message }) => {
    // Not z.core.toDotPath: naming z.core puts all of zod, 600 kB, into every start.
    const steps = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step)}`));
    const place = steps.join('').slice(1) || 'the top level';
    return `  ${place}: ${message}`;
  });
  const more = faults.length > MAX_FAULTS_SHOWN ? [`  and ${faults.length - MAX_FAULTS_SHOWN} more`] : [];
  const lines = [
    `${source} is not a valid list of declarations:`,
    ...faults.slice(0, MAX_FAULTS_SHOWN),
    ...more,
  ];
  throw new AppError('declarations-invalid', lines);
}

export async function readDeclarations(path: string): Promise<Declaration[]> {
  const bytes = await readFile(path).catch(cannot('read', path));
  return validateDeclarations(parseJson(bytes, path, 'declarations-invalid'), path);
}

export function formatDeclarations(ops: readonly Declaration[]): string {
  return `${JSON.stringify({ schemaVersion: DECLARATIONS_VERSION, ops }, null, 2)}\n`;
}
