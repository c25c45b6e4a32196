import { useState } from 'react';
import type { CompletedRun } from '../../../app/tasks/run/contract.ts';
import {
  describeComparison,
  describeUnusedPrecision,
  formatMilliseconds,
} from '../../../app/tasks/run/run-text.ts';
import { Button } from '../../components/button.tsx';
import { Callout } from '../../components/callout.tsx';
import { JobView } from '../../components/job-view.tsx';
import { Disclosure, Properties, Row, Stack } from '../../components/layout.tsx';
import { isRunning, useJob } from '../../stores/jobs.ts';
import { formatShape } from '../../text/format.ts';
import { PathField } from './path-field.tsx';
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
        <Agreement run={run} />
      ) : (
        <Callout tone="warning" title="The engine was built, but did not run">
          {run.reason}
        </Callout>
      )}
      <OwnInputs built={built} />
    </>
  );
}

function Agreement({ run }: { readonly run: CompletedRun }) {
  const { gpu, latency, inputs, outputs, notCompared, tolerance } = run;
  const matches = outputs.every(({ comparison }) => comparison?.matches);
  const verdict = notCompared !== null ? 'Not compared with' : matches ? 'Matches' : 'Does not match';
  const fed = inputs.map(
    ({ name, shape, source }) => `${source === 'seeded' ? 'seeded' : 'your'} ${name} ${formatShape(shape)}`,
  );
  return (
    <Callout
      tone={notCompared !== null ? 'warning' : matches ? 'success' : 'error'}
      title={`${formatMilliseconds(latency.medianMilliseconds)} on ${gpu}. ${verdict} ONNX Runtime.`}
    >
      <Stack gap={6}>
        <p className="muted">
          The median of {latency.runs} runs; 99% took at most {formatMilliseconds(latency.p99Milliseconds)}.
          {fed.length > 0 && ` On ${fed.join(', ')}.`}
          {notCompared === null &&
            !matches &&
            ` The relative tolerance is ${tolerance}, and integers must be equal.`}
        </p>
        {notCompared ?? (
          <Properties
            rows={outputs.map(({ name, shape, comparison }) => [name, describeComparison(shape, comparison)])}
          />
        )}
      </Stack>
    </Callout>
  );
}

function OwnInputs({ built }: { readonly built: Built }) {
  const [paths, setPaths] = useState(() => new Map(built.files.map(({ name, path }) => [name, path])));
  const files = [...paths].map(([name, path]) => ({ name, path: path.trim() })).filter(({ path }) => path);
  return (
    <Disclosure title="Run on your own inputs" defaultOpen={built.files.length > 0}>
      {built.form.inputs.map(({ name }) => (
        <PathField
          key={name}
          label={name}
          placeholder="Seeded values, or a .npy or .pb file"
          value={paths.get(name) ?? ''}
          request={{ mode: 'open', title: `Choose a file for ${name}`, extensions: ['npy', 'pb'] }}
          onChange={(path) => setPaths(new Map(paths).set(name, path))}
        />
      ))}
      <Row>
        <Button onClick={() => void runBuilt(files)}>Run again</Button>
      </Row>
    </Disclosure>
  );
}
