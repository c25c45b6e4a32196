import { X } from 'lucide-react';
import { useLayoutEffect, useRef } from 'react';
import { createPortal } from 'react-dom';
import { Button, IconButton } from '../components/button.tsx';
import { Dialog } from '../components/dialog.tsx';
import { ErrorBoundary } from '../components/error-boundary.tsx';
import { ToneIcon } from '../components/status.tsx';
import { closeDialog, useDialogs, useModals } from '../stores/dialogs.ts';
import { dismissToast, useToasts } from '../stores/toasts.ts';
import styles from './overlays.module.css';

export function Dialogs() {
  const dialogs = useDialogs((state) => state.dialogs);
  return dialogs.map(({ id, content }) => (
    <ErrorBoundary
      key={id}
      subject="This dialog"
      frame={(notice) => (
        <Dialog title="Something went wrong" onClose={() => closeDialog(id)}>
          {notice}
        </Dialog>
      )}
    >
      {content}
    </ErrorBoundary>
  ));
}

/** Inside the topmost dialog, if there is one, so that their buttons work. */
export function Toasts() {
  const modal = useModals(({ modals }) => modals.at(-1));
  return modal ? createPortal(<ToastList />, modal) : <ToastList />;
}

function ToastList() {
  const toasts = useToasts((state) => state.toasts);
  const ref = useRef<HTMLDivElement>(null);
  // Shown anew with each toast, which lifts it above any dialog.
  useLayoutEffect(() => {
    ref.current!.togglePopover(false);
    if (toasts.length > 0) ref.current!.togglePopover(true);
  }, [toasts]);

  return (
    <div ref={ref} popover="manual" role="region" aria-label="Notifications" className={styles.toasts}>
      {toasts.map(({ id, tone, message, action }) => (
        <div key={id} role={tone === 'error' ? 'alert' : 'status'} className={styles.toast}>
          <ToneIcon tone={tone} size={15} />
          <p>{message}</p>
          {action && (
            <Button
              size="small"
              onClick={() => {
                dismissToast(id);
                action.run();
              }}
            >
              {action.label}
            </Button>
          )}
          <IconButton size="small" icon={X} label="Dismiss" onClick={() => dismissToast(id)} />
        </div>
      ))}
    </div>
  );
}
