import { Check } from 'lucide-react';
import styles from './export.module.css';

const NAMES = {
  fix: 'Fix',
  settings: 'Precision and sizes',
  convert: 'Convert',
  build: 'Build',
  verify: 'Verify',
} as const;

export type PathStep = keyof typeof NAMES;

interface Props {
  readonly current: PathStep;
  /** The steps that this export does not take. */
  readonly without: readonly (PathStep | false)[];
}

/** Where an export stands on its way from a model to a checked engine. */
export function PathSteps({ current, without }: Props) {
  const steps = (Object.keys(NAMES) as PathStep[]).filter(
    (step) => step === current || !without.includes(step),
  );
  const reached = steps.indexOf(current);
  return (
    <ol aria-label="Steps" className={styles.steps}>
      {steps.map((step, at) => (
        <li
          key={step}
          aria-current={at === reached ? 'step' : undefined}
          data-done={at < reached || undefined}
        >
          <span aria-hidden>{at < reached ? <Check size={11} strokeWidth={3} /> : at + 1}</span>
          {NAMES[step]}
        </li>
      ))}
    </ol>
  );
}
