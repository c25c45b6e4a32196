import type { Node, NodeProps } from '@xyflow/react';
import type { CSSProperties } from 'react';
import { classNames } from '../../components/class-names.ts';
import { GLYPH_LINE } from '../paint/pen.ts';
import { GLYPHS, MARK_SIZE, type StatusMark } from '../paint/status-marks.ts';
import { isPill, type Card } from '../scene/cards.ts';
import styles from './card.module.css';

export type CardNode = Node<{ card: Card; mark: StatusMark | null; isFaded: boolean }, 'card'>;

export function CardView({ data: { card, mark, isFaded } }: NodeProps<CardNode>) {
  const { look, title, rows } = card;
  const colors = {
    '--fill': `var(--graph-${look})`,
    '--line': `var(--graph-${look}-line)`,
    '--ink': `var(--graph-${look}-text)`,
  };
  const className = classNames(
    styles.card,
    look === 'shape' && styles.quiet,
    isPill(card) && styles.pill,
    mark?.status === 'unsupported' && styles.refused,
    isFaded && styles.faded,
  );
  return (
    <div className={className} style={colors as CSSProperties}>
      <div className={styles.title}>{title}</div>
      {rows.map(({ label, text, tensor, scope }, index) => (
        <div key={index} className={classNames(styles.row, (tensor ?? scope) !== undefined && styles.link)}>
          <span>{label}</span>
          <span>{text}</span>
        </div>
      ))}
      {mark && <Mark {...mark} />}
    </div>
  );
}

export function Mark({ status, count, inline }: StatusMark & { readonly inline?: boolean }) {
  const size = MARK_SIZE[status];
  return (
    <span
      aria-hidden
      data-status={status}
      className={classNames(styles.mark, inline && styles.inline)}
      style={{ '--size': `${size}px` } as CSSProperties}
    >
      <svg viewBox={`${-size / 2} ${-size / 2} ${size} ${size}`}>
        <path d={GLYPHS[status]} strokeWidth={GLYPH_LINE} />
      </svg>
      {count && <span>{count}</span>}
    </span>
  );
}
