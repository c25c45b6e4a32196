import { useState } from 'react';
import type { TensorId } from '../../../app/model/onnx/model-index.ts';
import { tensorrtType } from '../../../app/tasks/check/result/result.ts';
import { LinkButton } from '../../components/button.tsx';
import { Section } from '../../components/layout.tsx';
import { useCheck } from '../../stores/check.ts';
import type { ModelView } from '../../stores/model-view.ts';
import { selectTensor } from '../../stores/selection.ts';
import { formatNumber } from '../../text/format.ts';
import { Name } from '../node-list.tsx';
import panels from '../panels.module.css';
import { tensorKind } from '../tensor-kind.ts';
import styles from './inspector.module.css';
import { OurType, TheirType } from './type-lines.tsx';

const FIRST_SHOWN = 12;
const MORE_SHOWN = 200;

interface TensorListProps {
  readonly model: ModelView;
  readonly title: string;
  /** -1 is an omitted one. */
  readonly tensors: readonly TensorId[];
}

export function TensorList({ model, title, tensors }: TensorListProps) {
  const [shown, setShown] = useState(FIRST_SHOWN);
  if (tensors.length === 0) return null;
  return (
    <Section title={title} aside={formatNumber(tensors.length)}>
      <ul aria-label={title} className={styles.tensors}>
        {tensors.slice(0, shown).map((tensor, index) => (
          <li key={index}>
            {tensor < 0 ? (
              <p className={`${styles.tensor} muted`}>Omitted</p>
            ) : (
              <TensorItem model={model} tensor={tensor} />
            )}
          </li>
        ))}
      </ul>
      {tensors.length > shown && (
        <LinkButton onClick={() => setShown(shown + MORE_SHOWN)}>
          Show {formatNumber(Math.min(tensors.length - shown, MORE_SHOWN))} more
        </LinkButton>
      )}
    </Section>
  );
}

function TensorItem({ model, tensor }: { readonly model: ModelView; readonly tensor: TensorId }) {
  const result = useCheck((check) => check.result);
  const { name, value, origin, constant } = model.graph.tensors[tensor]!;
  const theirs = result && tensorrtType(result, tensor);
  const rename = result?.renames.find((candidate) => candidate.tensor === tensor);
  return (
    <button type="button" className={styles.tensor} onClick={() => selectTensor(tensor)}>
      <span className={styles.tensorName}>
        <Name>{name}</Name>
        {(origin || constant) && <span className={panels.aside}>{tensorKind(model.graph, tensor)}</span>}
      </span>
      <span className={styles.types}>
        <span>ONNX</span>{' '}
        <div>
          <OurType model={model} tensor={tensor} />
          {value !== undefined && <code> = {value}</code>}
        </div>{' '}
        {theirs && (
          <>
            <span>TensorRT</span> <TheirType type={theirs} />{' '}
          </>
        )}
        {rename && (
          <>
            <span>Renamed</span> <code>{rename.name}</code>
          </>
        )}
      </span>
    </button>
  );
}
