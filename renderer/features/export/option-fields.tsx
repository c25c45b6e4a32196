import type { BuildOptions } from '../../../app/runtime/tensorrt/engine/build-flags.ts';
import { builderFeatures } from '../../../app/runtime/tensorrt/engine/builder-features.ts';
import { DEFAULT_SETTINGS } from '../../../app/runtime/tensorrt/engine/settings.ts';
import { PRECISION_NAMES } from '../../../app/tasks/quantize/result/contract.ts';
import { Checkbox, Field, Select, TextInput } from '../../components/fields.tsx';
import { Disclosure, Stack } from '../../components/layout.tsx';
import { PathField } from '../../files/path-field.tsx';
import { BudgetField, DataNeeded, TargetField, useLacksData } from '../precision/wish-fields.tsx';
import type { TypedWish } from '../precision/wish.ts';
import { isConverted, withWish } from './draft.ts';
import styles from './export.module.css';
import { optionSetter, type FieldProps } from './field-props.ts';

type Switch = {
  [Name in keyof BuildOptions]: BuildOptions[Name] extends boolean ? Name : never;
}[keyof BuildOptions];

const DEFAULT_LEVEL = 3;
const LEVELS = ['0: quickest build', '1', '2', '3: the default', '4', '5: fastest engine'];

export function BuilderFields(props: FieldProps) {
  const { draft, reading, change } = props;
  return (
    <div className={styles.pair}>
      <Field label="Optimisation level">
        <Select
          value={draft.options.optimizationLevel ?? DEFAULT_LEVEL}
          options={LEVELS.map((label, value) => ({ value, label }))}
          onChange={(level) =>
            optionSetter(props)({ optimizationLevel: level === DEFAULT_LEVEL ? null : level })
          }
        />
      </Field>
      <Field label="Workspace" error={reading.options.workspaceBytes}>
        <TextInput
          placeholder="No limit, or a size such as 4G"
          value={draft.workspace}
          onChange={(workspace) => change({ workspace })}
        />
      </Field>
    </div>
  );
}

interface OptionProps extends FieldProps {
  readonly name: Switch;
  readonly label: string;
  readonly hint: string;
  readonly disabled?: boolean;
}

/** Draws nothing where the loaded TensorRT lacks the option. */
function Option({ name, label, hint, disabled, ...props }: OptionProps) {
  if (!builderFeatures(props.form.tensorrt).options.includes(name)) return null;
  const problem = props.reading.options[name];
  return (
    <Checkbox
      label={label}
      hint={problem ? <span className={styles.problem}>{problem}</span> : hint}
      disabled={disabled}
      checked={props.draft.options[name]}
      onChange={(checked) => optionSetter(props)({ [name]: checked })}
    />
  );
}

const UNNAMED_TARGETS = [
  { value: 'fp32', label: 'As in the model' },
  { value: 'auto', label: 'The fastest within the budget' },
] as const;

export function PrecisionFields(props: FieldProps) {
  const { form, draft, change } = props;
  const { wish, options } = draft;
  const lacksData = useLacksData(wish.target);
  const fields = { wish, onChange: (next: TypedWish) => change(withWish(form, options, next)) };
  const hasFlags = !isConverted(form, wish) && !builderFeatures(form.tensorrt).alwaysStronglyTyped;
  return (
    <>
      <div className={styles.pair}>
        {form.converted ? (
          <Stack gap={4}>
            <h3>Precision</h3>
            <p>
              {PRECISION_NAMES[form.converted]}, as you chose it. The engine keeps the working copy’s types.
            </p>
          </Stack>
        ) : (
          <TargetField label="Precision" first={UNNAMED_TARGETS} {...fields} />
        )}
        {wish.target !== 'fp32' && <BudgetField {...fields} />}
      </div>
      {lacksData && <DataNeeded target={wish.target} />}
      {wish.target === 'auto' && form.gpus.length === 0 && (
        <p className="caption">
          No GPU here can time the candidates, so FP16 is taken if it holds the budget.
        </p>
      )}
      {hasFlags && (
        <div className={styles.pair}>
          <Option
            {...props}
            name="fp16"
            label="Allow FP16"
            hint="In each layer where it is faster, with no budget"
          />
          <Option
            {...props}
            name="bf16"
            label="Allow BF16"
            hint="The range of FP32, with less precision than FP16"
          />
          <Option
            {...props}
            name="stronglyTyped"
            label="Strongly typed"
            hint="Keeps exactly the model’s types"
          />
        </div>
      )}
    </>
  );
}

const MORE = [
  'tf32',
  'refit',
  'sparsity',
  'versionCompatible',
  'excludeLeanRuntime',
  'timingCacheFile',
] as const;

export function MoreFields(props: FieldProps) {
  const { form, draft } = props;
  const hasGpu = form.gpus.length > 0;
  return (
    <Disclosure
      title="More options"
      defaultOpen={MORE.some((name) => draft.options[name] !== DEFAULT_SETTINGS[name])}
    >
      <div className={styles.pair}>
        <Option {...props} name="tf32" label="TF32" hint="Faster FP32 products, rounded to 10 bits" />
        <Option
          {...props}
          name="detailedLayers"
          label="Keep layer details"
          hint="To see fusion and precision on the graph"
        />
        <Option
          {...props}
          name="refit"
          label="Refittable"
          disabled={!hasGpu}
          hint={hasGpu ? 'Its weights can be replaced later' : 'Needs a supported GPU on this machine'}
        />
        <Option
          {...props}
          name="versionCompatible"
          label="Version compatible"
          hint="Later releases can load it"
        />
        {(draft.options.versionCompatible || draft.options.excludeLeanRuntime) && (
          <Option
            {...props}
            name="excludeLeanRuntime"
            label="Exclude the lean runtime"
            hint="Smaller; your application supplies it"
          />
        )}
        <Option {...props} name="sparsity" label="Sparsity" hint="For weights that are 2:4 sparse" />
      </div>
      {builderFeatures(form.tensorrt).options.includes('timingCacheFile') && (
        <PathField
          label="Timing cache"
          placeholder="None. A file here shortens later builds on this GPU"
          value={draft.options.timingCacheFile ?? ''}
          request={{ mode: 'open', title: 'Choose a timing cache', extensions: [] }}
          onChange={(path) => optionSetter(props)({ timingCacheFile: path || null })}
        />
      )}
    </Disclosure>
  );
}
