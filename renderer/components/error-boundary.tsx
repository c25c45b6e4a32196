import { Bug } from 'lucide-react';
import { Component, type ReactNode } from 'react';
import { toFailure } from '../../app/base/errors.ts';
import { Button } from './button.tsx';
import { EmptyState } from './empty-state.tsx';

interface Props {
  /** Completes "… could not be shown": `The graph`. */
  readonly subject: string;
  /** When this changes, the children get another try. */
  readonly resetKey?: unknown;
  readonly frame?: (notice: ReactNode) => ReactNode;
  readonly children: ReactNode;
}

interface State {
  readonly message: string | null;
  readonly resetKey?: unknown;
}

/** Keeps a fault in one part of the screen from taking the window with it. */
export class ErrorBoundary extends Component<Props, State> {
  override state: State = { message: null };

  static getDerivedStateFromError(error: unknown): State {
    return { message: toFailure(error).message };
  }

  static getDerivedStateFromProps({ resetKey }: Props, state: State): State | null {
    return resetKey === state.resetKey ? null : { message: null, resetKey };
  }

  override render(): ReactNode {
    if (this.state.message === null) return this.props.children;
    const notice = (
      <EmptyState
        icon={Bug}
        tone="error"
        title={`${this.props.subject} could not be shown`}
        actions={<Button onClick={() => this.setState({ message: null })}>Try again</Button>}
      >
        This is a fault in trtscope, not in the model: {this.state.message}
      </EmptyState>
    );
    return this.props.frame?.(notice) ?? notice;
  }
}
