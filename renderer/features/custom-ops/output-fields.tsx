import { ArrowRight, X } from 'lucide-react';
import { useId } from 'react';
import {
  TENSORRT_TYPES,
  typeSource,
  type OutputDeclaration,
} from '../../../app/model/declarations/declaration.ts';
import type { OutputPreview } from '../../../app/tasks/plugins/contract.ts';
import { IconButton } from '../../components/button.tsx';
import { Select, TextArea } from '../../components/fields.tsx';
import { Row, Stack } from '../../components/layout.tsx';
import styles from './custom-ops.module.css';
import type { DraftFault, DraftOutput } from './draft.ts';

interface OutputFieldsProps {
  readonly position: number;
  /** The tensor's name. Empty for an output that the node does not have. */
  readonly name: string;
  readonly output: DraftOutput;
  readonly inputCount: number;
  readonly fault: DraftFault | null;
  readonly preview: OutputPreview | undefined;
  readonly onChange: (output: DraftOutput) => void;
  readonly onFocus: (field: HTMLTextAreaElement) => void;
  readonly onRemove?: () => void;
}

export function OutputFields(props: OutputFieldsProps) {
  const { position, name, output, inputCount, fault, preview, onChange, onFocus, onRemove } = props;
  const noteId = useId();
  const likeInputs = Array.from({ length: inputCount }, (_, input) => `in${input}` as const);
  const types = [...new Set([...likeInputs, ...TENSORRT_TYPES, output.dtype])].map((value) => ({
    value,
    label: typeSource(value) === null ? value : `Same as ${value}`,
  }));
  return (
    <Stack role="group" aria-label={`Output ${position}`} gap={4}>
      <Row gap={6} className={styles.outputHead}>
        <strong>Output {position}</strong>
        <span className="mono muted truncate" title={name}>
          {name}
        </span>
        <Select
          aria-label="Type"
          className={styles.type}
          value={output.dtype}
          options={types}
          onChange={(dtype) => onChange({ ...output, dtype })}
        />
        {onRemove && <IconButton size="small" icon={X} label="Remove this output" onClick={onRemove} />}
      </Row>
      <TextArea
        mono
        rows={1}
        aria-label="Shape"
        aria-describedby={noteId}
        aria-invalid={Boolean(fault ?? preview?.mismatch)}
        className={styles.shape}
        placeholder="A scalar"
        value={output.shape}
        onChange={(shape) => onChange({ ...output, shape })}
        onFocus={(event) => onFocus(event.target)}
        onKeyDown={(event) => {
          if (event.key !== 'Enter' || event.nativeEvent.isComposing) return;
          event.preventDefault();
          event.currentTarget.form?.requestSubmit();
        }}
      />
      <div id={noteId} aria-live="polite" className={styles.note}>
        {fault ? <Fault text={output.shape} fault={fault} /> : preview && <Preview preview={preview} />}
      </div>
    </Stack>
  );
}

const CONTEXT_CHARACTERS = 14;

function Fault({
  text,
  fault: { start, end, message },
}: {
  readonly text: string;
  readonly fault: DraftFault;
}) {
  const before = text.slice(Math.max(start - CONTEXT_CHARACTERS, 0), start);
  return (
    <>
      <code className={styles.excerpt}>
        {before.length < start && '…'}
        {before}
        <mark>{text.slice(start, end) || ' '}</mark>
        {text.slice(end, end + CONTEXT_CHARACTERS)}
        {end + CONTEXT_CHARACTERS < text.length && '…'}
      </code>
      <p className={styles.fault}>{message}</p>
    </>
  );
}

export function Preview({ preview }: { readonly preview: OutputPreview }) {
  if (preview.mismatch) return <p className={styles.fault}>{preview.mismatch}</p>;
  return (
    <p className={styles.preview}>
      <ArrowRight size={12} role="img" aria-label="gives" />
      <code>{preview.type}</code>
    </p>
  );
}

export function OutputText({ output: { dtype, shape } }: { readonly output: OutputDeclaration }) {
  return (
    <code>
      [{shape.join(', ')}]{' '}
      <span className="muted">{typeSource(dtype) === null ? dtype : `typed like ${dtype}`}</span>
    </code>
  );
}
