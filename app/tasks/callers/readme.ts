/** The README of a Python or C++ caller. It names a tensor only by its stem, so no text of the model stands in it. */
import { formatDims } from '../../runtime/profiles/shape-flags.ts';
import type { Caller, CallerFile } from './contract.ts';
import { plainName, releaseOf, stemOf, type EngineInterface, type Port } from './engine-interface.ts';

interface Usage {
  /** What must be installed, and the commands that come before the first run. */
  readonly setUp: string;
  readonly program: string;
  /** How to use it from the user's own code. */
  readonly asLibrary: string;
}

export function withReadme(engine: EngineInterface, files: readonly CallerFile[], usage: Usage): Caller {
  const notes = notesOn(engine);
  const row = (port: Port, folder: string, shape: string) =>
    `| \`${folder}/${port.stem}.npy\` | ${plainName(port.dtype)} | ${shape} |`;
  const text = [
    '# Running the engine',
    `This code runs an engine that ${releaseOf(engine)} built. ${usage.setUp}`,
    `Put one \`.npy\` file for each input into a folder, and run:\n\n\`\`\`sh\n${usage.program} model.engine inputs outputs\n\`\`\``,
    [
      '| File | Type | Shape |',
      '| --- | --- | --- |',
      ...engine.inputs.map((port, at) => row(port, 'inputs', describeRanges(engine, port, at))),
      ...engine.outputs.map((port) =>
        row(port, 'outputs', formatDims(port.shape.map((dim) => (typeof dim === 'number' ? dim : '?')))),
      ),
    ].join('\n'),
    ...notes,
    usage.asLibrary,
  ].join('\n\n');
  return { files: [...files, { name: 'README.md', text: `${text}\n` }], notes };
}

function describeRanges({ profiles }: EngineInterface, { isShapeTensor }: Port, at: number): string {
  const ranges = profiles.map((profile) =>
    [...new Set([profile[at]!.min, profile[at]!.max].map(formatDims))].join(' to '),
  );
  return (isShapeTensor ? 'with values of ' : '') + [...new Set(ranges)].join(', or ');
}

function notesOn(engine: EngineInterface): string[] {
  const raw = [...engine.inputs, ...engine.outputs].filter(({ dtype }) => /^(bfloat16|float8)/.test(dtype));
  return [
    ...engine.plugins.map(
      (name) =>
        `Put the plugin library ${plainName(name)} beside the engine, or name its folder as a fourth argument.`,
    ),
    ...engine.lengthInputs.map(
      ({ input, output }) =>
        `Leave out the input ${stemOf(engine, input)}. The caller runs the engine once to read ${stemOf(engine, output)}, and again with that length.`,
    ),
    ...engine.paddedOutputs.map(
      ({ output, count }) =>
        `The engine pads ${stemOf(engine, output)}, and ${stemOf(engine, count)} counts its true entries. The caller cuts it to the largest count.`,
    ),
    ...raw.map(({ stem }) => `NumPy lacks the type of ${stem}, so its bits are passed as unsigned integers.`),
  ];
}
