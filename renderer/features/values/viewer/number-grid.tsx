import { useId } from 'react';
import type { CallResult } from '../../../../app/session/api/api.ts';
import { SHOWN_ROWS } from './slices.ts';
import styles from './viewer.module.css';

/** Pixels of the wheel for one cell. */
const WHEEL_STEP = 30;

const MOVES: Readonly<Record<string, readonly [number, number]>> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  PageUp: [-SHOWN_ROWS, 0],
  PageDown: [SHOWN_ROWS, 0],
  Home: [-Infinity, -Infinity],
  End: [Infinity, Infinity],
};

interface GridProps {
  readonly numbers: CallResult<'values.numbers'>;
  readonly row: number;
  readonly column: number;
  readonly onPick: (row: number, column: number) => void;
}

export function NumberGrid({ numbers: { top, left, texts }, row, column, onPick }: GridProps) {
  const id = useId();
  const steps = (pixels: number) => Math.sign(pixels) * Math.ceil(Math.abs(pixels) / WHEEL_STEP);
  return (
    <table
      role="grid"
      tabIndex={0}
      aria-label="Numbers"
      aria-activedescendant={texts[row - top]?.[column - left] && `${id}-${row}-${column}`}
      className={styles.numbers}
      onWheel={({ deltaX, deltaY }) =>
        Math.abs(deltaY) >= Math.abs(deltaX)
          ? onPick(row + steps(deltaY), column)
          : onPick(row, column + steps(deltaX))
      }
      onKeyDown={(event) => {
        const move = MOVES[event.key];
        if (!move) return;
        event.preventDefault();
        onPick(row + move[0], column + move[1]);
      }}
    >
      <thead>
        <tr>
          <td />
          {texts[0]!.map((_, across) => (
            <th key={across}>{left + across}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {texts.map((line, down) => (
          <tr key={down}>
            <th scope="row">{top + down}</th>
            {line.map((text, across) => (
              <td
                key={across}
                id={`${id}-${top + down}-${left + across}`}
                title={text}
                aria-selected={top + down === row && left + across === column}
                data-non-finite={/NaN|Infinity/.test(text) || undefined}
                onClick={() => onPick(top + down, left + across)}
              >
                {text}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
