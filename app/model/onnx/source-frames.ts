import type { Node } from './model.ts';

export interface SourceFrame {
  readonly file: string;
  readonly line: number;
  readonly function: string;
  readonly code: string;
}

const MOST_FRAMES = 40;

/** The lines of PyTorch code that made a node, innermost first. Empty when the exporter left no stack trace. */
export function sourceFrames(node: Node): SourceFrame[] {
  const trace =
    node.metadata?.find(({ key }) => key === 'pkg.torch.onnx.stack_trace')?.value ?? node.doc ?? '';
  const lines = trace.split(/\r?\n/).map((line) => line.trim().slice(0, 1000));
  const outermostFirst: SourceFrame[] = [];
  const innermostFirst: SourceFrame[] = [];
  lines.forEach((text, position) => {
    // torch.export writes Python's own traceback; the TorchScript exporter writes `file(line): function`.
    const python = /^File "(.+)", line (\d+), in (.+)$/.exec(text);
    const [, file, line, name] = python ?? /^(.+)\((\d+)\): (\S+)$/.exec(text) ?? [];
    if (!file || !name) return;
    const next = lines[position + 1] ?? '';
    const code = python && !next.startsWith('File "') ? next : '';
    (python ? outermostFirst : innermostFirst).push({ file, line: Number(line), function: name, code });
  });
  return [...outermostFirst.reverse(), ...innermostFirst].slice(0, MOST_FRAMES);
}
