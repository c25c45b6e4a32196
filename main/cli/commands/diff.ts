import type { Command } from 'commander';

const NOTES = `
Nodes are matched by name, then by structure. A new name alone is no change. TensorRT is not needed.
Exit codes: 0 the models were compared, 1 a file holds no model, 2 wrong usage, 3 some weights could not be read.

Examples:
  trtscope diff model.onnx fixed.onnx
  trtscope diff old.onnx new.onnx --json`;

export function addDiffCommand(program: Command): void {
  const command = program
    .command('diff')
    .description(
      'list what changed between two models: nodes, attributes, weights, types, inputs and outputs',
    )
    .argument('<model>', 'the ONNX model before')
    .argument('<other>', 'the ONNX model after')
    .option('--all', 'list every change, also where many are alike')
    .option('--json', 'print one JSON object')
    .addHelpText('after', NOTES)
    .action(async (before: string, after: string) => {
      const { runDiff } = await import('../diff/run-diff.ts');
      await runDiff(before, after, command.opts());
    });
}
