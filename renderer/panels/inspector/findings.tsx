import type { Blocker, Warning } from '../../../app/tasks/check/result/contract.ts';
import { Callout } from '../../components/callout.tsx';
import type { ModelView } from '../../stores/model-view.ts';
import { Advice, BlockerAdvice, BlockerEvidence } from '../blocker-details.tsx';
import styles from './inspector.module.css';

interface FindingsProps {
  readonly model: ModelView;
  readonly blockers: readonly Blocker[];
  readonly warnings: readonly Warning[];
}

export function Findings({ model, blockers, warnings }: FindingsProps) {
  return (
    <>
      {blockers.map((blocker, index) => (
        <div key={index} className={styles.finding}>
          <BlockerAdvice model={model} blocker={blocker} />
          <BlockerEvidence blocker={blocker} />
        </div>
      ))}
      {warnings.map(({ title, explanation, advice }, index) => (
        <div key={index} className={styles.finding}>
          <Callout tone="warning" title={title}>
            {explanation}
          </Callout>
          <Advice>{advice}</Advice>
        </div>
      ))}
    </>
  );
}
