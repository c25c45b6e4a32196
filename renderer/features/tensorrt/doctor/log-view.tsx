import { FileText, SearchX } from 'lucide-react';
import { useDeferredValue } from 'react';
import { create } from 'zustand';
import { Button } from '../../../components/button.tsx';
import { Callout } from '../../../components/callout.tsx';
import { EmptyState } from '../../../components/empty-state.tsx';
import { Field, TextArea } from '../../../components/fields.tsx';
import { Row, Stack } from '../../../components/layout.tsx';
import { chooseFile } from '../../../files/choose-file.tsx';
import { useCall } from '../../../host/use-call.ts';
import { showError } from '../../../stores/toasts.ts';
import { FindingCard } from './finding-card.tsx';

/** Outlives the dialog, so that closing it to look at something loses no pasted log. */
const useLogSource = create<{ text: string; path: string | null }>(() => ({ text: '', path: null }));

async function openLog(): Promise<void> {
  const path = await chooseFile({ mode: 'open', title: 'Open a log', extensions: [] });
  if (path) useLogSource.setState({ text: '', path });
}

export function LogView() {
  const { text, path } = useLogSource();
  const settled = useDeferredValue(text);
  const question = path ? { path } : settled.trim() ? { text: settled } : null;
  const { value: findings, failure } = useCall('doctor.explainLog', question);
  return (
    <Stack gap={10}>
      <Field label="A compiler’s, linker’s or program’s output">
        <TextArea
          mono
          autoFocus
          rows={question ? 5 : 12}
          placeholder="Paste the whole log. It stays on the machine that trtscope runs on."
          value={text}
          onChange={(pasted) => useLogSource.setState({ text: pasted, path: null })}
        />
      </Field>
      <Row>
        <Button size="small" icon={FileText} onClick={() => openLog().catch(showError)}>
          Open a log file…
        </Button>
        {path && <span className="muted truncate">{path}</span>}
      </Row>
      <Stack role="status" aria-label="Findings">
        {failure && <Callout tone="error">{failure.message}</Callout>}
        {findings?.map((finding) => (
          <FindingCard key={finding.title} finding={finding} />
        ))}
        {findings?.length === 0 && (
          <EmptyState icon={SearchX} title="Nothing in this log is recognised">
            The doctor knows the errors of compiling against, linking and loading TensorRT and CUDA, and
            guesses at no others.
          </EmptyState>
        )}
      </Stack>
    </Stack>
  );
}
