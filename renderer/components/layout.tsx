import { ChevronRight } from 'lucide-react';
import { useState, type ComponentProps, type ReactNode } from 'react';
import { classNames } from './class-names.ts';
import styles from './layout.module.css';

type FlowProps = ComponentProps<'div'> & { readonly gap?: number };

export function Stack({ gap = 8, ...rest }: FlowProps) {
  return (
    <div {...rest} className={classNames(styles.stack, rest.className)} style={{ gap, ...rest.style }} />
  );
}

export function Row({ gap = 8, wrap, ...rest }: FlowProps & { readonly wrap?: boolean }) {
  const className = classNames(styles.row, wrap && styles.wrap, rest.className);
  return <div {...rest} className={className} style={{ gap, ...rest.style }} />;
}

/** Pushes what follows it in a `Row` or a dialog's footer to the far end. */
export function Spacer() {
  return <span className={styles.spacer} />;
}

interface SectionProps {
  readonly title: string;
  /** Beside the title: a count, a small button. */
  readonly aside?: ReactNode;
  readonly children: ReactNode;
}

/** A titled, padded block of a side panel or of the inspector. */
export function Section({ title, aside, children }: SectionProps) {
  return (
    <section className={styles.section}>
      <div className={classNames(styles.heading, 'caption')}>
        <h3>{title}</h3>
        {aside}
      </div>
      {children}
    </section>
  );
}

interface DisclosureProps {
  readonly title: ReactNode;
  readonly defaultOpen?: boolean;
  readonly children: ReactNode;
}

export function Disclosure({ title, defaultOpen = false, children }: DisclosureProps) {
  const [open, setOpen] = useState(defaultOpen);
  return (
    <Stack gap={6}>
      <button type="button" aria-expanded={open} className={styles.disclosure} onClick={() => setOpen(!open)}>
        <ChevronRight size={13} aria-hidden />
        {title}
      </button>
      {open && children}
    </Stack>
  );
}

/** Names and values in two columns. A row without a value is left out. */
export function Properties({ rows }: { readonly rows: readonly (readonly [string, ReactNode])[] }) {
  return (
    <dl className={styles.properties}>
      {rows.map(
        ([name, value], index) =>
          (value || value === 0) && (
            <div key={index}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

/** A small table. Takes `thead` and `tbody`; cells with `data-numeric` align right. */
export function Table(props: ComponentProps<'table'>) {
  return <table {...props} className={classNames(styles.table, props.className)} />;
}
