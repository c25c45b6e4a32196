import { ChevronDown, Search } from 'lucide-react';
import { createContext, use, useId, type ComponentProps, type ReactNode } from 'react';
import { classNames } from './class-names.ts';
import styles from './fields.module.css';
import { Stack } from './layout.tsx';

const FieldContext = createContext<{ id?: string; 'aria-describedby'?: string; 'aria-invalid'?: boolean }>(
  {},
);

interface FieldProps {
  readonly label: ReactNode;
  readonly hint?: ReactNode;
  /** Shown in place of the hint, and marks the control as invalid. */
  readonly error?: string | null;
  /** One `TextInput`, `TextArea` or `Select`, at any depth. */
  readonly children: ReactNode;
}

export function Field({ label, hint, error, children }: FieldProps) {
  const id = useId();
  const note = error || hint;
  const control = { id, 'aria-describedby': note ? `${id}-note` : undefined, 'aria-invalid': Boolean(error) };
  return (
    <Stack gap={4} className={styles.field}>
      <label htmlFor={id}>{label}</label>
      <FieldContext value={control}>{children}</FieldContext>
      {note && (
        <p id={`${id}-note`} className={error ? styles.error : 'caption'}>
          {note}
        </p>
      )}
    </Stack>
  );
}

interface TextProps {
  readonly value: string;
  readonly onChange: (value: string) => void;
  readonly mono?: boolean;
}

type TextInputProps = TextProps & Omit<ComponentProps<'input'>, keyof TextProps>;

/** Outside a `Field`, give it an `aria-label`. */
export function TextInput({ onChange, mono, ...rest }: TextInputProps) {
  return (
    <input
      spellCheck={false}
      autoComplete="off"
      {...use(FieldContext)}
      {...rest}
      className={classNames(styles.control, mono && 'mono', rest.className)}
      onChange={(event) => onChange(event.target.value)}
    />
  );
}

export function TextArea({
  onChange,
  mono,
  ...rest
}: TextProps & Omit<ComponentProps<'textarea'>, keyof TextProps>) {
  return (
    <textarea
      spellCheck={false}
      {...use(FieldContext)}
      {...rest}
      className={classNames(styles.control, styles.area, mono && 'mono', rest.className)}
      onChange={(event) => onChange(event.target.value)}
    />
  );
}

export function SearchInput({ className, ...rest }: TextInputProps) {
  return (
    <div className={classNames(styles.search, className)}>
      <Search size={14} aria-hidden />
      <TextInput {...rest} />
    </div>
  );
}

interface Choice<Value> {
  readonly value: Value;
  readonly options: readonly { readonly value: Value; readonly label: string; readonly disabled?: boolean }[];
  readonly onChange: (value: Value) => void;
}

type SelectProps<Value> = Choice<Value> & Omit<ComponentProps<'select'>, keyof Choice<Value>>;

export function Select<Value extends string | number>({
  options,
  onChange,
  className,
  ...rest
}: SelectProps<Value>) {
  return (
    <div className={classNames(styles.select, className)}>
      <select
        {...use(FieldContext)}
        {...rest}
        className={styles.control}
        onChange={(event) => onChange(options[event.target.selectedIndex]!.value)}
      >
        {options.map(({ value, label, disabled }) => (
          <option key={value} value={value} disabled={disabled}>
            {label}
          </option>
        ))}
      </select>
      <ChevronDown size={14} aria-hidden />
    </div>
  );
}

interface ToggleProps {
  readonly label: ReactNode;
  readonly hint?: ReactNode;
  readonly checked: boolean;
  readonly disabled?: boolean;
  readonly onChange: (checked: boolean) => void;
}

export function Checkbox({ label, hint, onChange, ...rest }: ToggleProps & { readonly role?: 'switch' }) {
  const id = useId();
  return (
    <div className={styles.toggle}>
      <input
        id={id}
        type="checkbox"
        aria-describedby={hint ? `${id}-hint` : undefined}
        {...rest}
        onChange={(event) => onChange(event.target.checked)}
      />
      <div>
        <label htmlFor={id}>{label}</label>
        {hint && (
          <div id={`${id}-hint`} className="caption">
            {hint}
          </div>
        )}
      </div>
    </div>
  );
}

export function Switch(props: ToggleProps) {
  return <Checkbox role="switch" {...props} />;
}
