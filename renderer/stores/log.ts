import { MOST_LOG_LINES } from '../../app/session/api/tensorrt.ts';
import { on } from '../host/client.ts';
import { revisionPart } from './document.ts';

export interface LogLine {
  /** Who wrote it: `parse`, `build`. */
  readonly source: string;
  readonly level: 'error' | 'warning' | 'info' | 'verbose';
  readonly text: string;
}

export const useLog = revisionPart<{ lines: readonly LogLine[] }>({ lines: [] });

function appendLog(added: readonly LogLine[]): void {
  const split = added.flatMap((line) =>
    line.text
      .trimEnd()
      .split(/\r?\n/)
      .map((text) => ({ ...line, text })),
  );
  if (split.length) useLog.setState(({ lines }) => ({ lines: lines.concat(split).slice(-MOST_LOG_LINES) }));
}

export function clearLog(): void {
  useLog.setState({ lines: [] });
}

export function followLog(): void {
  on('tensorrt.log', ({ lines, isWhole }) => {
    if (isWhole) clearLog();
    appendLog(
      lines.map(({ severity, message, source }) => ({
        source: source === 'logger' ? 'TensorRT' : source,
        level: severity === 'internal-error' ? 'error' : severity,
        text: message,
      })),
    );
  });
}
