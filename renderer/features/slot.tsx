import type { ComponentType } from 'react';
import { ErrorBoundary } from '../components/error-boundary.tsx';

interface SlotProps<Props> {
  readonly parts: readonly ComponentType<Props>[];
  readonly props: Props;
}

export function Slot<Props extends object>({ parts, props }: SlotProps<Props>) {
  return parts.map((Part, index) => (
    <ErrorBoundary key={index} subject="This part">
      <Part {...props} />
    </ErrorBoundary>
  ));
}
