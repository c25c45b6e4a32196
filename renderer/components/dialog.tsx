import { X } from 'lucide-react';
import { useId, useLayoutEffect, useRef, type ComponentProps, type ReactNode } from 'react';
import { showDialog, useModals } from '../stores/dialogs.ts';
import { Button, IconButton } from './button.tsx';
import { classNames } from './class-names.ts';
import styles from './dialog.module.css';

interface ModalProps extends Omit<ComponentProps<'dialog'>, 'onClose'> {
  readonly onClose: () => void;
}

/** The bare window of a dialog. The browser keeps the focus inside it, and gives it back afterwards. */
export function Modal({ onClose, ...rest }: ModalProps) {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current!;
    dialog.showModal();
    const first =
      dialog.querySelector<HTMLElement>('[data-autofocus]') ??
      dialog.querySelector<HTMLElement>(':is(input, select, textarea):enabled');
    (first ?? dialog).focus();
    useModals.setState(({ modals }) => ({ modals: [...modals, dialog] }));
    return () => {
      useModals.setState(({ modals }) => ({ modals: modals.filter((other) => other !== dialog) }));
      dialog.close();
    };
  }, []);
  return (
    <dialog
      ref={ref}
      tabIndex={-1}
      {...rest}
      className={classNames(styles.modal, rest.className)}
      // Escape is taken here, because the browser lets a page refuse its own `cancel` only once.
      onKeyDown={(event) => {
        if (event.key !== 'Escape' || event.defaultPrevented) return;
        event.preventDefault();
        onClose();
      }}
      onCancel={(event) => {
        event.preventDefault();
        onClose();
      }}
    />
  );
}

interface DialogProps {
  readonly title: string;
  readonly description?: ReactNode;
  readonly width?: number;
  /** Buttons, the main one last. */
  readonly footer?: ReactNode;
  /** Called on Enter in a field, and by a button with `type="submit"`. */
  readonly onSubmit?: () => void;
  readonly onClose: () => void;
  /** The first field gets the focus, unless something has `data-autofocus`. */
  readonly children?: ReactNode;
}

export function Dialog({
  title,
  description,
  width = 520,
  footer,
  onSubmit,
  onClose,
  children,
}: DialogProps) {
  const titleId = useId();
  return (
    <Modal aria-labelledby={titleId} style={{ width }} onClose={onClose}>
      <form
        noValidate
        className={styles.form}
        onSubmit={(event) => {
          event.preventDefault();
          onSubmit?.();
        }}
      >
        <div className={styles.header}>
          <div>
            <h2 id={titleId}>{title}</h2>
            {description && <p className="muted">{description}</p>}
          </div>
          <IconButton icon={X} label="Close" onClick={onClose} />
        </div>
        {children && <div className={styles.body}>{children}</div>}
        {footer && <div className={styles.footer}>{footer}</div>}
      </form>
    </Modal>
  );
}

/** The usual end of a footer. The children name what submitting does. */
export function CancelOrSubmit({
  onCancel,
  ...submit
}: ComponentProps<typeof Button> & { onCancel(): void }) {
  return (
    <>
      <Button onClick={onCancel}>Cancel</Button>
      <Button type="submit" variant="primary" {...submit} />
    </>
  );
}

interface Question {
  readonly title: string;
  readonly message: ReactNode;
  /** The verb on the button that goes ahead: `Replace`. */
  readonly action: string;
  /** Going ahead loses something, so Cancel has the focus. */
  readonly danger?: boolean;
}

export function confirm({ title, message, action, danger }: Question): Promise<boolean> {
  return new Promise((resolve) => {
    showDialog((close) => {
      const answer = (agreed: boolean) => () => {
        close();
        resolve(agreed);
      };
      const footer = (
        <>
          <Button data-autofocus={danger || undefined} onClick={answer(false)}>
            Cancel
          </Button>
          <Button data-autofocus variant={danger ? 'danger' : 'primary'} onClick={answer(true)}>
            {action}
          </Button>
        </>
      );
      return (
        <Dialog title={title} width={420} footer={footer} onClose={answer(false)}>
          <div>{message}</div>
        </Dialog>
      );
    });
  });
}
