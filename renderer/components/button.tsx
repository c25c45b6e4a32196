import type { LucideIcon } from 'lucide-react';
import type { ComponentProps } from 'react';
import { shortcutLabels } from '../commands/shortcut.ts';
import styles from './button.module.css';
import { classNames } from './class-names.ts';
import { Spinner } from './progress.tsx';

interface ButtonProps extends ComponentProps<'button'> {
  /** At most one `primary` in a view. */
  readonly variant?: 'default' | 'primary' | 'ghost' | 'danger';
  readonly size?: 'default' | 'small';
  readonly icon?: LucideIcon;
  /** Shows a spinner and takes no clicks. */
  readonly busy?: boolean;
}

export function Button({ variant = 'default', size, icon: Icon, busy, children, ...rest }: ButtonProps) {
  return (
    <button
      type="button"
      {...rest}
      disabled={rest.disabled || busy}
      className={classNames(styles.button, styles[variant], size === 'small' && styles.small, rest.className)}
    >
      {busy ? <Spinner /> : Icon && <Icon size={size === 'small' ? 13 : 14} aria-hidden />}
      {children}
    </button>
  );
}

interface IconButtonProps extends Omit<ComponentProps<'button'>, 'children'> {
  readonly icon: LucideIcon;
  /** Its accessible name and its tooltip. */
  readonly label: string;
  readonly shortcut?: string;
  readonly size?: 'default' | 'small';
}

export function IconButton({ icon: Icon, label, shortcut, size, ...rest }: IconButtonProps) {
  return (
    <Button
      variant="ghost"
      size={size}
      aria-label={label}
      title={shortcut ? `${label} (${shortcutLabels(shortcut).join('+')})` : label}
      {...rest}
      className={classNames(styles.iconOnly, rest.className)}
    >
      <Icon size={size === 'small' ? 14 : 16} aria-hidden />
    </Button>
  );
}

/** A button that reads as a link, inside a line of text. */
export function LinkButton(props: ComponentProps<'button'>) {
  return <button type="button" {...props} className={classNames(styles.link, props.className)} />;
}
