import { useEffect } from 'react';
import { useDocument } from '../../stores/document.ts';
import type { ModelView } from '../../stores/model-view.ts';

/** The ids that a dialog was opened with mean other nodes in the next revision. */
export function useCloseOnChange({ revision }: ModelView, onClose: () => void): void {
  const isStale = useDocument(({ model }) => model?.revision !== revision);
  useEffect(() => {
    if (isStale) onClose();
  }, [isStale, onClose]);
}
