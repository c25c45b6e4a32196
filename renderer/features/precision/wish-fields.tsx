import { needsData, PRECISION_NAMES, TARGETS } from '../../../app/tasks/quantize/result/contract.ts';
import { Button } from '../../components/button.tsx';
import { Callout } from '../../components/callout.tsx';
import { Field, Select, TextInput } from '../../components/fields.tsx';
import { showDataDialog } from '../data/data-line.tsx';
import { useData } from '../data/store.ts';
import { asPercent, defaultBudget, readWish, type TypedWish } from './wish.ts';

type Choice = { readonly value: TypedWish['target']; readonly label: string };

interface WishProps {
  readonly wish: TypedWish;
  readonly onChange: (wish: TypedWish) => void;
}

/** `first` are the choices that name no one precision to convert to. */
export function TargetField({
  label,
  first,
  wish,
  onChange,
}: WishProps & { label: string; first: readonly Choice[] }) {
  const options = [...first, ...TARGETS.map((value) => ({ value, label: PRECISION_NAMES[value] }))];
  return (
    <Field label={label}>
      <Select value={wish.target} options={options} onChange={(target) => onChange({ ...wish, target })} />
    </Field>
  );
}

export function BudgetField({ wish, onChange }: WishProps) {
  return (
    <Field label="Error budget, %" error={readWish(wish) ? null : 'Write a number between 0 and 100.'}>
      <TextInput
        inputMode="decimal"
        title="How far each output may be from that of the FP32 model"
        placeholder={asPercent(defaultBudget(wish.target))}
        value={wish.budget}
        onChange={(budget) => onChange({ ...wish, budget })}
      />
    </Field>
  );
}

export function useLacksData(target: TypedWish['target']): boolean {
  const hasNone = useData(({ status }) => status?.choice === null);
  return hasNone && target !== 'auto' && target !== 'fp32' && needsData(target);
}

export function DataNeeded({ target }: Pick<TypedWish, 'target'>) {
  const choose = (
    <Button size="small" onClick={showDataDialog}>
      Choose real data…
    </Button>
  );
  return (
    <Callout tone="warning" title={`${target.toUpperCase()} needs real data`} actions={choose}>
      Each tensor’s scale comes from the values that it takes. Made-up inputs would give wrong scales.
    </Callout>
  );
}
