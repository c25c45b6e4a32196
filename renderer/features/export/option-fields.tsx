import type { BuildOptions } from '../../../app/runtime/tensorrt/engine/build-flags.ts';
import { builderFeatures, convertsToFp16 } from '../../../app/runtime/tensorrt/engine/builder-features.ts';
import { DEFAULT_SETTINGS } from '../../../app/runtime/tensorrt/engine/settings.ts';
import { Checkbox, Field, Select, TextInput } from '../../components/fields.tsx';
import { Disclosure } from '../../components/layout.tsx';
import { PathField } from '../../files/path-field.tsx';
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

export function PrecisionFields(props: FieldProps) {
  const converts = convertsToFp16(builderFeatures(props.form.tensorrt), {
    ...props.draft.options,
    fp16: true,
  });
  const fp16 = converts
    ? 'Converts a copy of the model to half precision'
    : 'In each layer where it is faster';
  return (
    <fieldset aria-label="Precision" className={styles.pair}>
      <Option {...props} name="fp16" label="FP16" hint={fp16} />
      <Option {...props} name="tf32" label="TF32" hint="Faster FP32 products, rounded to 10 bits" />
      <Option {...props} name="bf16" label="BF16" hint="The range of FP32, with less precision than FP16" />
      <Option {...props} name="stronglyTyped" label="Strongly typed" hint="Keeps exactly the model’s types" />
    </fieldset>
  );
}

const MORE = ['refit', 'sparsity', 'versionCompatible', 'excludeLeanRuntime', 'timingCacheFile'] as const;

export function MoreFields(props: FieldProps) {
  const { form, draft } = props;
  const hasGpu = form.gpus.length > 0;
  return (
    <Disclosure
      title="More options"
      defaultOpen={MORE.some((name) => draft.options[name] !== DEFAULT_SETTINGS[name])}
    >
      <div className={styles.pair}>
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
