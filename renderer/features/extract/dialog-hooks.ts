import { useEffect, useRef, useState } from 'react';
import { toFailure } from '../../../app/base/errors.ts';
import { isSuperseded } from '../../host/client.ts';
import { useDocument } from '../../stores/document.ts';
import type { ModelView } from '../../stores/model-view.ts';

/** The ids that a dialog was opened with mean other nodes in the next revision. */
export function useCloseOnChange({ revision }: ModelView, onClose: () => void): void {
  const isStale = useDocument(({ model }) => model?.revision !== revision);
  useEffect(() => {
    if (isStale) onClose();
  }, [isStale, onClose]);
}

/** Work that a dialog starts. Closing the dialog cancels it, and its failure stays in the dialog. */
export function useAction(work: (signal: AbortSignal) => Promise<void>) {
  const [state, setState] = useState<{ busy: boolean; error: string | null }>({ busy: false, error: null });
  const running = useRef<AbortController | null>(null);
  useEffect(() => () => running.current?.abort(), []);
  const run = () => {
    running.current = new AbortController();
    setState({ busy: true, error: null });
    work(running.current.signal).then(
      () => setState({ busy: false, error: null }),
      (error: unknown) =>
        setState({ busy: false, error: isSuperseded(error) ? null : toFailure(error).message }),
    );
  };
  return { ...state, run };
}
