import { Plus } from 'lucide-react';
import { useEffect, useMemo, useRef, useState } from 'react';
import type { Declaration } from '../../../app/model/declarations/declaration.ts';
import type { NodeId } from '../../../app/model/onnx/model-index.ts';
import type { OperatorFacts } from '../../../app/tasks/plugins/contract.ts';
import { Button } from '../../components/button.tsx';
import { Row, Spacer, Stack } from '../../components/layout.tsx';
import { call } from '../../host/client.ts';
import { useCall } from '../../host/use-call.ts';
import type { ModelView } from '../../stores/model-view.ts';
import { showError } from '../../stores/toasts.ts';
import { readDraft, SIZE_HOLDER, type DraftOutput } from './draft.ts';
import { LanguageHelp, Vocabulary } from './form-help.tsx';
import { OutputFields } from './output-fields.tsx';

interface DeclarationFormProps {
  readonly model: ModelView;
  readonly node: NodeId;
  readonly facts: OperatorFacts;
  /** All of the declaration but its outputs. */
  readonly operator: Omit<Declaration, 'outputs'>;
  readonly draft: readonly DraftOutput[];
  /** Null ends the editing. */
  readonly onChange: (draft: readonly DraftOutput[] | null) => void;
  readonly canCancel: boolean;
}

export function DeclarationForm({
  model,
  node,
  facts,
  operator,
  draft,
  onChange,
  canCancel,
}: DeclarationFormProps) {
  const { inputs, outputs } = model.graph.nodes[node]!;
  const reading = useMemo(() => readDraft(draft), [draft]);
  const declaration = reading.outputs && { ...operator, outputs: reading.outputs };
  const previews = useCall(
    'customOps.preview',
    declaration && { revision: model.revision, node, declaration },
  );
  const [saving, setSaving] = useState(false);
  const form = useRef<HTMLFormElement>(null);
  const lastField = useRef<HTMLTextAreaElement>(null);
  const blocked = !declaration || previews.value?.slice(0, outputs.length).some(({ mismatch }) => mismatch);

  // A fault or a new line pushes the buttons down, out of a short window.
  useEffect(() => {
    if (form.current?.contains(document.activeElement)) form.current.scrollIntoView({ block: 'nearest' });
  }, [draft, previews]);

  function insert(text: string) {
    const fields = [...form.current!.querySelectorAll('textarea')];
    const position = Math.max(fields.indexOf(lastField.current!), 0);
    const field = fields[position]!;
    const visited = field === lastField.current;
    const [start, end] = visited ? [field.selectionStart, field.selectionEnd] : [0, field.value.length];
    const followsTerm = /[\w\])]\s*$/.test(field.value.slice(0, start));
    field.focus();
    field.setRangeText(followsTerm ? `, ${text}` : text, start, end, 'end');
    onChange(draft.with(position, { ...draft[position]!, shape: field.value }));
  }

  async function save() {
    if (blocked || saving) return;
    setSaving(true);
    await call('customOps.declare', { declarations: [declaration] }).then(() => onChange(null), showError);
    setSaving(false);
  }

  return (
    <form
      ref={form}
      aria-label="Declaration"
      onSubmit={(event) => {
        event.preventDefault();
        void save();
      }}
    >
      <Stack gap={10}>
        <Vocabulary model={model} node={node} facts={facts} onPick={insert} />
        {draft.map((output, position) => (
          <OutputFields
            key={position}
            position={position}
            name={model.graph.tensors[outputs[position] ?? -1]?.name ?? ''}
            output={output}
            inputCount={inputs.length}
            fault={reading.faults[position] ?? null}
            preview={previews.value?.[position]}
            onChange={(changed) => onChange(draft.with(position, changed))}
            onFocus={(field) => (lastField.current = field)}
            onRemove={
              position >= Math.max(outputs.length, 1)
                ? () => onChange(draft.toSpliced(position, 1))
                : undefined
            }
          />
        ))}
        <Row>
          <Button size="small" variant="ghost" icon={Plus} onClick={() => onChange([...draft, SIZE_HOLDER])}>
            Add an output
          </Button>
          <Spacer />
          {canCancel && (
            <Button size="small" onClick={() => onChange(null)}>
              Cancel
            </Button>
          )}
          <Button size="small" type="submit" variant="primary" busy={saving} disabled={blocked}>
            Declare
          </Button>
        </Row>
        <LanguageHelp />
      </Stack>
    </form>
  );
}
