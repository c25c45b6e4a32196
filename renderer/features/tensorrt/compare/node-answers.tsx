import type { NodeId } from '../../../../app/model/onnx/model-index.ts';
import { isWorthQuoting } from '../../../../app/tasks/check/result/result.ts';
import { CHANGE_LABELS, sideName } from '../../../../app/tasks/compare/changes.ts';
import { CodeBlock } from '../../../components/code.tsx';
import { Row, Section, Spacer, Stack } from '../../../components/layout.tsx';
import { StatusBadge } from '../../../components/status.tsx';
import { useJob } from '../../../stores/jobs.ts';

/** In the inspector: what each installation said of a node on which the comparison has something to tell. */
export function NodeAnswers({ node }: { readonly node: NodeId }) {
  const comparison = useJob('compare.run')?.result;
  const difference = comparison?.differences.find((each) => each.node === node);
  if (!comparison || !difference) return null;
  const { sides } = comparison;
  return (
    <Section title="By installation" aside={CHANGE_LABELS[difference.change]}>
      {difference.answers.map(
        (answer, at) =>
          answer && (
            <Stack key={at} gap={4}>
              <Row>
                <strong className="truncate">{sideName(sides[at]!, sides)}</strong>
                <Spacer />
                <StatusBadge status={answer.status} />
              </Row>
              {answer.summary && (
                <p className={answer.status === 'supported' ? 'mono' : undefined}>{answer.summary}</p>
              )}
              {isWorthQuoting(answer.message) && <CodeBlock label="the message">{answer.message}</CodeBlock>}
            </Stack>
          ),
      )}
    </Section>
  );
}
