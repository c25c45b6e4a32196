import { Palette, X } from 'lucide-react';
import { useState } from 'react';
import { IconButton } from '../../components/button.tsx';
import { STATUS_LOOKS } from '../../components/status.tsx';
import { setOverlay, useGraphMarks, type Overlay } from '../graph-api.ts';
import { FAMILY_LABELS } from '../scene/families.ts';
import { STATUSES } from '../scene/tints.ts';
import { useStage } from '../stage/stage.ts';
import { Mark } from './card-node.tsx';
import styles from './graph-view.module.css';

const VERDICTS = ['supported', 'unsupported', 'unchecked'] as const;

/** Names the statuses that occur in the graph on screen, and the families' colours on request. */
export function Legend() {
  const overlay = useGraphMarks((marks) => marks.overlay);
  const tints = useStage((stage) => stage.picture?.tints);
  const [showsFamilies, setShowsFamilies] = useState(false);
  if (overlay) return <OverlayLegend overlay={overlay} />;
  const present = VERDICTS.filter((status) =>
    status === 'unsupported' ? tints?.blocked.length : tints?.status.includes(STATUSES.indexOf(status)),
  );
  return (
    <div role="group" aria-label="Legend" className={styles.legend}>
      {showsFamilies && (
        <ul className={styles.key}>
          {Object.entries(FAMILY_LABELS).map(([family, label]) => (
            <Swatch
              key={family}
              label={label}
              fill={`var(--graph-${family})`}
              line={`var(--graph-${family}-line)`}
            />
          ))}
        </ul>
      )}
      <div className={styles.bar}>
        <IconButton
          size="small"
          icon={Palette}
          label="Operator colours"
          aria-expanded={showsFamilies}
          onClick={() => setShowsFamilies(!showsFamilies)}
        />
        {present.map((status) => (
          <span key={status} title={STATUS_LOOKS[status].label} className={styles.entry}>
            <Mark status={status} count="" inline />
            <span>{STATUS_LOOKS[status].label}</span>
          </span>
        ))}
      </div>
    </div>
  );
}

function OverlayLegend({ overlay }: { readonly overlay: Overlay }) {
  const close = () => {
    setOverlay(null);
    overlay.onClose?.();
  };
  return (
    <div role="group" aria-label="Legend" className={styles.key}>
      <header>
        <strong className="truncate">{overlay.title}</strong>
        <IconButton size="small" icon={X} label="Close the overlay" onClick={close} />
      </header>
      <ul>
        {overlay.legend.map(({ color, label }) => (
          <Swatch
            key={label}
            label={label}
            fill={`color-mix(in srgb, ${color} 40%, var(--bg-canvas))`}
            line={color}
          />
        ))}
      </ul>
      {overlay.note && <p className={styles.source}>{overlay.note}</p>}
    </div>
  );
}

function Swatch({
  label,
  fill,
  line,
}: {
  readonly label: string;
  readonly fill: string;
  readonly line: string;
}) {
  return (
    <li>
      <span className={styles.swatch} style={{ background: fill, borderColor: line }} />
      {label}
    </li>
  );
}
