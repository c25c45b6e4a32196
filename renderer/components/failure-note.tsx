import { Callout } from './callout.tsx';
import { CodeBlock } from './code.tsx';
import { Stack } from './layout.tsx';

/** Lines after the first are details, such as a compiler's output. */
export function FailureNote({ message, className }: { message: string | null; className?: string }) {
  if (!message) return null;
  const [first, ...details] = message.split('\n');
  return (
    <Stack role="alert" className={className}>
      <Callout tone="error">{first}</Callout>
      {details.length > 0 && <CodeBlock label="the details">{details.join('\n')}</CodeBlock>}
    </Stack>
  );
}
