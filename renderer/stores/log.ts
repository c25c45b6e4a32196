import { on } from '../host/client.ts';
import { revisionPart } from './document.ts';

export interface LogLine {
  /** Who wrote it: `parse`, `build`. */
  readonly source: string;
  readonly level: 'error' | 'warning' | 'info' | 'verbose';
  readonly text: string;
}

/** A verbose parse writes about ten lines a node. The oldest go first. */
const MOST_LINES = 200_000;

export const useLog = revisionPart<{ lines: readonly LogLine[] }>({ lines: [] });

function appendLog(added: readonly LogLine[]): void {
  const split = added.flatMap((line) =>
    line.text
      .trimEnd()
      .split(/\r?\n/)
      .map((text) => ({ ...line, text })),
  );
  if (split.length) useLog.setState(({ lines }) => ({ lines: lines.concat(split).slice(-MOST_LINES) }));
}

export function clearLog(): void {
  useLog.setState({ lines: [] });
}

export function followLog(): void {
  on('tensorrt.log', ({ lines }) =>
    appendLog(
      lines.map(({ severity, message, source }) => ({
        source: source === 'logger' ? 'TensorRT' : source,
        level: severity === 'internal-error' ? 'error' : severity,
        text: message,
      })),
    ),
  );
}
