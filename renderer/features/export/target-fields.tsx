import { builderFeatures } from '../../../app/runtime/tensorrt/engine/builder-features.ts';
import { formatCapability, GPU_FAMILIES } from '../../../app/runtime/tensorrt/engine/engine-targets.ts';
import type { HardwareLevel } from '../../../app/runtime/tensorrt/engine/settings.ts';
import { Checkbox, Field, Select } from '../../components/fields.tsx';
import { Stack } from '../../components/layout.tsx';
import styles from './export.module.css';
import { optionSetter, type FieldProps } from './field-props.ts';

const HARDWARE_LABELS: Readonly<Record<HardwareLevel, string>> = {
  none: 'This kind of GPU alone (fastest)',
  'ampere+': 'Any GPU since Ampere',
  sameComputeCapability: 'Any GPU of this compute capability',
};

/** What a list of one's own starts from: the GeForce cards of the default. */
const FIRST_CHOICE = [86, 89, 120];

export function TargetFields(props: FieldProps) {
  const { form, draft } = props;
  const set = optionSetter(props);
  const features = builderFeatures(form.tensorrt);
  const device = form.gpus.length > 0 && (
    <Field label={features.computeCapabilities.length ? 'Run on' : 'Build on'}>
      <Select
        value={draft.options.device ?? 0}
        options={form.gpus.map((gpu, value) => ({ value, label: `${value}: ${gpu.name}` }))}
        onChange={(index) => set({ device: index || null })}
      />
    </Field>
  );
  if (features.computeCapabilities.length) {
    return (
      <>
        <RtxTargets {...props} known={features.computeCapabilities} />
        {form.gpus.length > 1 && device}
      </>
    );
  }
  return (
    <div className={styles.pair}>
      {device}
      <Field label="Target GPUs">
        <Select
          value={draft.options.hardwareCompatibility}
          options={features.hardwareLevels.map((value) => ({ value, label: HARDWARE_LABELS[value] }))}
          onChange={(hardwareCompatibility) => set({ hardwareCompatibility })}
        />
      </Field>
    </div>
  );
}

function RtxTargets({ known, ...props }: FieldProps & { readonly known: readonly number[] }) {
  const set = optionSetter(props);
  const { computeCapabilities: chosen, useGpu } = props.draft.options;
  const mode = useGpu ? 'local' : chosen.length ? 'chosen' : 'default';
  const modes = [
    { value: 'default', label: 'RTX 30 series and later' },
    { value: 'chosen', label: 'Only those that I choose' },
    ...(props.form.gpus.length ? [{ value: 'local', label: 'This machine’s GPU alone' }] : []),
  ];
  const toggle = (capability: number, checked: boolean) =>
    set({
      computeCapabilities: known.filter((each) => (each === capability ? checked : chosen.includes(each))),
    });
  return (
    <Stack>
      <Field label="Target GPUs">
        <Select
          value={mode}
          options={modes}
          onChange={(next) =>
            set({ useGpu: next === 'local', computeCapabilities: next === 'chosen' ? FIRST_CHOICE : [] })
          }
        />
      </Field>
      {mode === 'chosen' && (
        <div className={styles.targets}>
          {known.map((capability) => (
            <Checkbox
              key={capability}
              label={`${GPU_FAMILIES[capability]} (${formatCapability(capability)})`}
              checked={chosen.includes(capability)}
              disabled={chosen.length === 1 && chosen[0] === capability}
              onChange={(checked) => toggle(capability, checked)}
            />
          ))}
        </div>
      )}
    </Stack>
  );
}
