import { Callout } from './callout.tsx';
import { CodeBlock } from './code.tsx';
import { Stack } from './layout.tsx';

interface FailureNoteProps {
  readonly message: string | null;
  readonly title?: string;
  readonly className?: string;
}

/** Lines after the first are details, such as a compiler's output. */
export function FailureNote({ message, title, className }: FailureNoteProps) {
  if (!message) return null;
  const [first, ...details] = message.split('\n');
  return (
    <Stack role="alert" className={className}>
      <Callout tone="error" title={title}>
        {first}
      </Callout>
      {details.length > 0 && <CodeBlock label="the details">{details.join('\n')}</CodeBlock>}
    </Stack>
  );
}
