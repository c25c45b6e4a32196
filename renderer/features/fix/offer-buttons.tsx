/** The fix, where the user meets the problem: on a blocker and on a cause. */
import { Eye, Link, WandSparkles } from 'lucide-react';
import type { Blocker, Cause } from '../../../app/tasks/check/result/contract.ts';
import { Button } from '../../components/button.tsx';
import { useCheck } from '../../stores/check.ts';
import { showError } from '../../stores/toasts.ts';
import { applyOffer, relinkWeights, reviewOffer } from './actions.ts';
import { useIsBusy, useOffers } from './store.ts';

export function BlockerButtons({ blocker }: { readonly blocker: Blocker }) {
  const position = useCheck(({ result }) => result?.blockers.indexOf(blocker) ?? -1);
  return <OfferButtons blockers={[position]} rule={blocker.rule} verb="Fix this node" />;
}

export function CauseButtons({ cause }: { readonly cause: Cause }) {
  return <OfferButtons blockers={cause.blockers} rule={cause.rule} verb="Fix" />;
}

interface OfferButtonsProps {
  readonly blockers: readonly number[];
  readonly rule: string;
  readonly verb: string;
}

function OfferButtons({ blockers, rule, verb }: OfferButtonsProps) {
  const offers = useOffers((state) => state.offers?.offers);
  const lost = useOffers(({ lostWeights }) => lostWeights[0]);
  const isBusy = useIsBusy();
  const shared = { size: 'small', disabled: isBusy } as const;
  if (lost !== undefined && rule.startsWith('weights-')) {
    return (
      <Button {...shared} icon={Link} onClick={() => relinkWeights(lost).catch(showError)}>
        Relink weights…
      </Button>
    );
  }
  const wanted = new Set(blockers);
  const offer = offers?.find((candidate) => candidate.blockers.some((blocker) => wanted.has(blocker)));
  if (!offer) return null;
  const covered = offer.blockers.filter((blocker) => wanted.has(blocker));
  const review = () => reviewOffer(offer, covered).catch(showError);
  if (offer.label !== 'exact') {
    return (
      <Button {...shared} icon={WandSparkles} title={offer.title} onClick={review}>
        {verb}…
      </Button>
    );
  }
  return (
    <>
      <Button
        {...shared}
        icon={WandSparkles}
        title={offer.title}
        onClick={() => applyOffer({ ...offer, blockers: covered }).catch(showError)}
      >
        {verb}
      </Button>
      <Button {...shared} variant="ghost" icon={Eye} onClick={review}>
        Preview
      </Button>
    </>
  );
}
