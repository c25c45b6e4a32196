import { Eye, WandSparkles } from 'lucide-react';
import { useEffect, useRef, useState } from 'react';
import type { Offer, Preview } from '../../../app/fix/contract.ts';
import { Button } from '../../components/button.tsx';
import { Checkbox } from '../../components/fields.tsx';
import { Properties, Row } from '../../components/layout.tsx';
import { fitNodes, setOverlay, useGraphMarks, type OverlayMark } from '../../graph/graph-api.ts';
import { showError } from '../../stores/toasts.ts';
import { formatCount, formatNumber } from '../../text/format.ts';
import { applyOffer, reviewOffer } from './actions.ts';
import styles from './fix.module.css';
import { LabelBadge } from './label-badge.tsx';
import { useFixes } from './store.ts';

const REPLACED = { color: 'var(--accent)', badge: 'replaced' };
const REMOVED = { color: 'var(--text-muted)', badge: 'removed' };

const closeReview = () => useFixes.setState({ review: null });

export function OfferCard({ offer }: { readonly offer: Offer }) {
  const review = useFixes((state) => (state.review?.id === offer.id ? state.review : null));
  const isBusy = useFixes(({ running }) => running !== null);
  const shown = review ?? offer;
  return (
    <li aria-label={offer.title} data-reviewing={review ? '' : undefined} className={styles.card}>
      <strong>{offer.title}</strong>
      <Row wrap>
        <LabelBadge label={offer.label} />
        <span className={styles.small}>{formatCount(shown.blockers.length, 'blocker')}</span>
      </Row>
      <p className={styles.small}>{offer.description}</p>
      {review ? (
        <Review offer={review} />
      ) : (
        <Row wrap gap={6}>
          {offer.label === 'exact' && (
            <Button
              size="small"
              icon={WandSparkles}
              disabled={isBusy}
              onClick={() => applyOffer(offer).catch(showError)}
            >
              Apply
            </Button>
          )}
          <Button
            size="small"
            variant={offer.label === 'exact' ? 'ghost' : 'default'}
            icon={Eye}
            disabled={isBusy}
            onClick={() => reviewOffer(offer).catch(showError)}
          >
            {offer.label === 'exact' ? 'Preview' : 'Review'}
          </Button>
        </Row>
      )}
    </li>
  );
}

/** Marks the nodes on the graph for as long as it is drawn. */
function Review({ offer }: { readonly offer: Offer }) {
  const { title, label, preview } = offer;
  const [agreed, setAgreed] = useState(label === 'exact');
  const buttons = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const marks = new Map<number, OverlayMark>([
      ...preview.replaced.map((node) => [node, REPLACED] as const),
      ...preview.removed.map((node) => [node, REMOVED] as const),
    ]);
    const legend = [REPLACED, REMOVED].filter((mark) => [...marks.values()].includes(mark));
    const overlay = {
      title,
      marks,
      legend: legend.map(({ color, badge }) => ({ color, label: badge })),
      onClose: closeReview,
    };
    setOverlay(overlay);
    if (marks.size) fitNodes([...marks.keys()]);
    buttons.current?.scrollIntoView({ block: 'nearest' });
    return () => {
      if (useGraphMarks.getState().overlay === overlay) setOverlay(null);
    };
  }, [title, preview]);

  return (
    <>
      <Changes preview={preview} />
      {label !== 'exact' && (
        <Checkbox
          label={
            label === 'approximate'
              ? 'I accept slightly different results'
              : 'I accept the new inputs and outputs'
          }
          checked={agreed}
          onChange={setAgreed}
        />
      )}
      <Row ref={buttons} gap={6}>
        <Button
          size="small"
          variant="primary"
          disabled={!agreed}
          onClick={() => applyOffer(offer, [label]).catch(showError)}
        >
          Apply and prove
        </Button>
        <Button size="small" variant="ghost" onClick={closeReview}>
          Close preview
        </Button>
      </Row>
    </>
  );
}

function Changes({ preview: { replaced, removed, added, interfaceChanges } }: { readonly preview: Preview }) {
  const nodes = (count: number) => count > 0 && formatCount(count, 'node');
  return (
    <>
      <Properties
        rows={[
          ['Replaces', nodes(replaced.length)],
          ['Removes', nodes(removed.length)],
          ['Adds', added.map(({ op, count }) => `${formatNumber(count)}\u00a0${op}`).join(', ')],
        ]}
      />
      {interfaceChanges.map((sentence) => (
        <p key={sentence} className={styles.interface}>
          {sentence}
        </p>
      ))}
    </>
  );
}
