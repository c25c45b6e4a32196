import { builderFeatures } from '../../../app/runtime/tensorrt/engine/builder-features.ts';
import { has, productName } from '../../../app/runtime/tensorrt/installations/installation.ts';
import type { Verbosity } from '../../../app/runtime/tensorrt/library/log.ts';
import { PARSER_FLAG_NAMES, PARSER_FLAGS } from '../../../app/runtime/tensorrt/library/parser-flags.ts';
import type { ToolchainOptions } from '../../../app/session/api/tensorrt.ts';
import { Button } from '../../components/button.tsx';
import { Dialog } from '../../components/dialog.tsx';
import { Field, Select, Switch } from '../../components/fields.tsx';
import { Spacer, Stack } from '../../components/layout.tsx';
import { call } from '../../host/client.ts';
import { showError } from '../../stores/toasts.ts';
import { useTensorRT } from './store.ts';

const VERBOSITY_OPTIONS: readonly { value: Verbosity; label: string }[] = [
  { value: 'error', label: 'Errors' },
  { value: 'warning', label: 'Errors and warnings' },
  { value: 'info', label: 'Information too' },
  { value: 'verbose', label: 'Everything (verbose)' },
];

/** Shown at once, so that a second switch builds on the first before the host has answered. */
function setOptions(change: ToolchainOptions): void {
  useTensorRT.setState(({ toolchain }) => ({ toolchain: toolchain && { ...toolchain, ...change } }));
  call('tensorrt.setOptions', change).catch(showError);
}

interface Flag {
  readonly label: string;
  readonly option: string;
  readonly initially?: boolean;
}

function FlagLabel({ label, option, initially }: Flag) {
  return (
    <>
      {label}{' '}
      <code aria-hidden className="muted">
        {initially && 'off: '}--{option}
      </code>
    </>
  );
}

export function SettingsDialog({ onClose }: { readonly onClose: () => void }) {
  const { installation, parserFlags, stronglyTyped, verbosity } = useTensorRT(({ toolchain }) => toolchain)!;
  const isAlwaysStrong = installation !== null && builderFeatures(installation).alwaysStronglyTyped;
  const footer = (
    <>
      <Button onClick={() => setOptions({ parserFlags: {}, stronglyTyped: false, verbosity: 'warning' })}>
        Restore defaults
      </Button>
      <Spacer />
      <Button variant="primary" type="submit">
        Done
      </Button>
    </>
  );
  return (
    <Dialog
      title="Parser flags and log"
      description="A change checks the model again, and holds for builds too."
      width={560}
      footer={footer}
      onSubmit={onClose}
      onClose={onClose}
    >
      <Stack gap={12}>
        <Switch
          label={<FlagLabel label="Strongly typed network" option="stronglyTyped" />}
          hint={
            isAlwaysStrong
              ? 'Always so, except in TensorRT 10.'
              : 'Keeps exactly the model’s types. Some operators, such as Attention, need it.'
          }
          checked={stronglyTyped || isAlwaysStrong}
          disabled={isAlwaysStrong}
          onChange={(on) => setOptions({ stronglyTyped: on })}
        />
        {PARSER_FLAG_NAMES.map((flag) => {
          const { description, initially, since } = PARSER_FLAGS[flag];
          const lacking = installation && !has(installation, since) ? installation : null;
          return (
            <Switch
              key={flag}
              label={<FlagLabel {...PARSER_FLAGS[flag]} />}
              hint={
                lacking
                  ? `Needs ${productName(lacking.product)} ${since[lacking.product]} or later.`
                  : description
              }
              checked={parserFlags[flag] ?? initially}
              disabled={lacking !== null}
              onChange={(on) => setOptions({ parserFlags: { ...parserFlags, [flag]: on } })}
            />
          );
        })}
        <Field label="Log" hint="What TensorRT writes to the Log panel.">
          <Select
            value={verbosity}
            options={VERBOSITY_OPTIONS}
            onChange={(chosen) => setOptions({ verbosity: chosen })}
          />
        </Field>
      </Stack>
    </Dialog>
  );
}
