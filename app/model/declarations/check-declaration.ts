/** The rules that span a declaration's outputs. The file reader and the form both ask here. */
import { MAX_RANK, type OutputDeclaration } from './declaration.ts';
import { formatTerm, partsOf, type ShapeTerm } from './expression.ts';

export interface ParsedOutput {
  readonly dtype: OutputDeclaration['dtype'];
  readonly terms: readonly ShapeTerm[];
}

export interface DeclarationFault {
  readonly output: number;
  /** Position in the output's shape. */
  readonly term: number;
  readonly message: string;
}

export function findDeclarationFaults(outputs: readonly ParsedOutput[]): DeclarationFault[] {
  const faults: DeclarationFault[] = [];
  const sizes = new Map<number, string>();
  outputs.forEach(({ terms }, output) => {
    let rank = 0;
    terms.forEach((term, position) => {
      const report = (message: string) => faults.push({ output, term: position, message });
      if (term.kind !== 'axes' && rank++ === MAX_RANK) report(`TensorRT allows at most ${MAX_RANK} axes.`);
      if (term.kind === 'constant' && term.value < 0) {
        report(
          'A size cannot be negative. One that only the data decides is size(output, typical, largest).',
        );
      }
      for (const part of partsOf(term)) {
        if (part.kind === 'operation' && part.operation.endsWith('_div')) {
          if (part.right.kind === 'constant' && part.right.value === 0) report('This divides by zero.');
        }
        if (part.kind !== 'size') continue;
        const holder = outputs[part.output];
        const earlier = sizes.get(part.output) ?? formatTerm(part);
        sizes.set(part.output, earlier);
        if (!holder || holder.terms.length > 0 || !['int32', 'int64'].includes(holder.dtype)) {
          const lack = holder ? 'must be' : 'does not exist. Add it, as';
          report(`Output ${part.output} holds this size and ${lack} an int32 or int64 with an empty shape.`);
        } else if (earlier !== formatTerm(part)) {
          report(
            `Output ${part.output} already holds ${earlier}. Write the same here, or use another output.`,
          );
        }
      }
    });
  });
  return faults;
}
