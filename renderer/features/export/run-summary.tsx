import { formatError } from '../../../app/runtime/measure/format-error.ts';
import type { CompletedRun } from '../../../app/tasks/run/contract.ts';
import {
  adviceOnWrong,
  agreementOf,
  describeOutput,
  describeUnusedPrecision,
  formatMilliseconds,
} from '../../../app/tasks/run/run-text.ts';
import { Button } from '../../components/button.tsx';
import { Callout } from '../../components/callout.tsx';
import { JobView } from '../../components/job-view.tsx';
import { Properties, Row, Spacer, Stack } from '../../components/layout.tsx';
import { isRunning, useJob } from '../../stores/jobs.ts';
import { formatShape } from '../../text/format.ts';
import { DataLine } from '../data/data-line.tsx';
import { runBuilt, type Built } from './store.ts';

export function RunSummary({ built }: { readonly built: Built }) {
  const { run } = built;
  const job = useJob('build.run');
  if (run?.status === 'not-run') return <Callout>{run.reason}</Callout>;
  if (!run) return <JobView job={isRunning(job) ? job : null} />;
  const unused = run.status === 'ran' && describeUnusedPrecision(built.engine, run.layers);
  return (
    <>
      {unused && <Callout tone="warning">{unused}</Callout>}
      {run.status === 'ran' ? (
        <Agreement run={run} engine={built.engine} />
      ) : (
        <Callout tone="warning" title="The engine was built, but did not run">
          {run.reason}
        </Callout>
      )}
      {!built.cut && <RunAgain />}
    </>
  );
}

const AGREEMENTS = {
  matches: ['success', 'Matches'],
  wrong: ['error', 'Does not match'],
  unknown: ['warning', 'Not fully compared with'],
  unchecked: ['warning', 'Not compared with'],
} as const;

function Agreement({ run, engine }: { readonly run: CompletedRun; readonly engine: Built['engine'] }) {
  const { gpu, latency, inputs, outputs, notCompared, tolerance } = run;
  const agreement = notCompared === null ? agreementOf(run) : 'unchecked';
  const [tone, verdict] = AGREEMENTS[agreement];
  const fed = inputs.map(
    ({ name, shape, source }) => `${source === 'seeded' ? 'made-up' : 'your'} ${name} ${formatShape(shape)}`,
  );
  const sentences = [
    `${formatMilliseconds(latency.medianMilliseconds)} on ${gpu}.`,
    `${verdict} ONNX Runtime.`,
  ];
  return (
    <Callout tone={tone} title={(agreement === 'wrong' ? sentences.toReversed() : sentences).join(' ')}>
      <Stack gap={6}>
        <p className="muted">
          The median of {latency.runs} runs; 99% took at most {formatMilliseconds(latency.p99Milliseconds)}.
          {fed.length > 0 && ` On ${fed.join(', ')}.`}
          {run.data && ` Compared on ${run.data.description}.`}
          {notCompared === null && ` The budget for the error is ${formatError(tolerance)}.`}
        </p>
        {notCompared ?? <Properties rows={outputs.map((output) => [output.name, describeOutput(output)])} />}
        {agreement === 'wrong' && <p>{adviceOnWrong(engine, run)}</p>}
      </Stack>
    </Callout>
  );
}

function RunAgain() {
  return (
    <Row>
      <DataLine lead="Another run would use" />
      <Spacer />
      <Button onClick={() => void runBuilt()}>Run again</Button>
    </Row>
  );
}
