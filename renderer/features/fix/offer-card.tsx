import { Eye, WandSparkles } from 'lucide-react';
import { useEffect, useRef, useState } from 'react';
import type { Offer } from '../../../app/tasks/fix/contract.ts';
import { Button } from '../../components/button.tsx';
import { Checkbox } from '../../components/fields.tsx';
import { Row } from '../../components/layout.tsx';
import type { ModelView } from '../../stores/model-view.ts';
import { showError } from '../../stores/toasts.ts';
import { formatCount } from '../../text/format.ts';
import { applyOffer, reviewOffer } from './actions.ts';
import styles from './fix.module.css';
import { LabelBadge } from './label-badge.tsx';
import { Changes } from './preview.tsx';
import { useIsBusy, useOffers } from './store.ts';

const closeReview = () => useOffers.setState({ review: null });

interface OfferProps {
  readonly model: ModelView;
  readonly offer: Offer;
}

export function OfferCard({ model, offer }: OfferProps) {
  const review = useOffers((state) => (state.review?.id === offer.id ? state.review : null));
  const isBusy = useIsBusy();
  const shown = review ?? offer;
  return (
    <li aria-label={offer.title} data-reviewing={review ? '' : undefined} className={styles.card}>
      <strong>{offer.title}</strong>
      <Row wrap>
        <LabelBadge label={offer.label} />
        <span className={styles.small}>{formatCount(shown.blockers.length, 'blocker')}</span>
      </Row>
      <p className={styles.small}>{offer.description}</p>
      {offer.cost && <p className={styles.interface}>{offer.cost}</p>}
      {review ? (
        <Review model={model} offer={review} />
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

function Review({ model, offer }: OfferProps) {
  const { label, preview } = offer;
  const [agreed, setAgreed] = useState(label === 'exact');
  const buttons = useRef<HTMLDivElement>(null);
  useEffect(() => void buttons.current?.scrollIntoView({ block: 'nearest' }), [preview]);

  return (
    <>
      <Changes model={model} offer={offer} onClose={closeReview} />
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
