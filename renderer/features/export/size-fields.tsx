import { Plus, Trash2 } from 'lucide-react';
import { Fragment, useEffect, useId, useMemo, useRef, useState } from 'react';
import { BOUNDS } from '../../../app/runtime/profiles/profile.ts';
import {
  derivedText,
  EMPTY_TEXT,
  profileFields,
  type FieldProblem,
  type FieldText,
  type ProfileField,
} from '../../../app/tasks/export/profile-fields.ts';
import { Button, IconButton } from '../../components/button.tsx';
import { TextInput } from '../../components/fields.tsx';
import { Row, Spacer, Stack } from '../../components/layout.tsx';
import { Badge } from '../../components/status.tsx';
import { Tabs } from '../../components/tabs.tsx';
import styles from './export.module.css';
import type { FieldProps } from './field-props.ts';

const HEADINGS = { min: 'Min', opt: 'Opt', max: 'Max' };

/** `submits` counts presses of Export. Until the first, an empty field is not yet a fault. */
export function SizeFields({
  form,
  draft,
  reading,
  change,
  submits,
}: FieldProps & { readonly submits: number }) {
  const fields = useMemo(() => profileFields(form.inputs), [form]);
  const [chosen, setChosen] = useState(0);
  const [handledSubmits, setHandledSubmits] = useState(0);
  const section = useRef<HTMLDivElement>(null);
  if (handledSubmits !== submits) {
    setHandledSubmits(submits);
    const faulty = reading.fields.findIndex((problems) => problems.length > 0);
    if (faulty >= 0) setChosen(faulty);
  }
  useEffect(() => {
    if (submits) section.current?.closest('form')?.querySelector<HTMLElement>('[aria-invalid=true]')?.focus();
  }, [submits]);

  const { profiles, suggested } = draft;
  const shown = Math.min(chosen, profiles.length - 1);
  const add = () => {
    change({ profiles: [...profiles, profiles[shown]!] });
    setChosen(profiles.length);
  };
  const type = (key: string, text: FieldText) =>
    change({
      profiles: profiles.with(shown, { ...profiles[shown], [key]: text }),
      suggested: suggested.filter((each) => each !== key),
    });
  const tabs = profiles.map((_, index) => ({ id: `${index}`, label: `Profile ${index}` }));

  return (
    <Stack gap={6} ref={section}>
      <Row>
        <h3>Input sizes</h3>
        <Spacer />
        {profiles.length > 1 && (
          <>
            <Tabs label="Profiles" tabs={tabs} value={`${shown}`} onChange={(id) => setChosen(Number(id))} />
            <IconButton
              size="small"
              icon={Trash2}
              label={`Remove profile ${shown}`}
              onClick={() => change({ profiles: profiles.toSpliced(shown, 1) })}
            />
          </>
        )}
        {fields.length > 0 && (
          <Button size="small" variant="ghost" icon={Plus} onClick={add}>
            Add a profile
          </Button>
        )}
      </Row>
      <p className="muted">
        {fields.length
          ? 'The model leaves these open. The engine takes sizes from min to max, and is tuned for opt.'
          : 'The model fixes the size of every input.'}
      </p>
      {fields.length > 0 && (
        <div className={styles.sizes}>
          <span />
          {BOUNDS.map((bound) => (
            <span key={bound} aria-hidden className={`caption ${styles.bound}`}>
              {HEADINGS[bound]}
            </span>
          ))}
          {fields.map((field) => (
            <SizeRow
              key={field.key}
              field={field}
              text={profiles[shown]![field.key] ?? EMPTY_TEXT}
              derived={derivedText(field, profiles[shown]!)}
              isSuggested={suggested.includes(field.key)}
              problem={reading.fields[shown]?.find(
                ({ key, empty }) => key === field.key && (submits > 0 || !empty),
              )}
              onChange={(text) => type(field.key, text)}
            />
          ))}
        </div>
      )}
    </Stack>
  );
}

interface SizeRowProps {
  readonly field: ProfileField;
  readonly text: FieldText;
  /** What a formula gives while nothing is typed. */
  readonly derived: FieldText;
  readonly isSuggested: boolean;
  readonly problem: FieldProblem | undefined;
  readonly onChange: (text: FieldText) => void;
}

function SizeRow({ field, text, derived, isSuggested, problem, onChange }: SizeRowProps) {
  const problemId = useId();
  // TensorRT takes dimensions of one name to be equal, even several `?` in one input.
  const repeats = new Set(field.uses.map(({ input }) => input)).size < field.uses.length;
  const users = field.uses.map(({ input, axis }) => (repeats ? `${input}[${axis}]` : input)).join(', ');
  const values = field.length === 1 ? 'Its value decides' : `Its ${field.length ?? ''} values decide`;
  const note = field.kind === 'values' ? `${values} a shape` : `${repeats ? 'One size for' : 'in'} ${users}`;
  return (
    <Fragment>
      <div className={styles.dimension}>
        <Row gap={6}>
          <span className="mono truncate" title={field.label}>
            {field.label}
          </span>
          {isSuggested && (
            <Badge tone="info" title="Customary for the dimension’s name, within what the model can run.">
              Suggested
            </Badge>
          )}
          {field.isDerived && BOUNDS.every((bound) => !text[bound].trim()) && (
            <Badge title="It follows from the dimensions in its name, unless you type a size.">
              Worked out
            </Badge>
          )}
        </Row>
        <div className="muted truncate" title={note}>
          {note}
        </div>
      </div>
      {BOUNDS.map((bound) => (
        <TextInput
          key={bound}
          mono
          inputMode={field.kind === 'dimension' ? 'numeric' : undefined}
          aria-label={`${HEADINGS[bound]} of ${field.label}`}
          aria-invalid={problem?.bound === bound}
          aria-describedby={problem && problemId}
          placeholder={derived[bound]}
          value={text[bound]}
          onChange={(value) => onChange({ ...text, [bound]: value })}
        />
      ))}
      {problem && (
        <p id={problemId} className={styles.problem}>
          {problem.message}
        </p>
      )}
    </Fragment>
  );
}
