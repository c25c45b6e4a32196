import { useState } from 'react';
import { groupBy } from '../../../app/base/group-by.ts';
import type { Profile } from '../../../app/runtime/profiles/profile.ts';
import type { Row } from '../../../app/tasks/run/record-text.ts';
import { describeRange } from '../../../app/tasks/run/run-text.ts';
import { LinkButton } from '../../components/button.tsx';
import { Properties } from '../../components/layout.tsx';

/** A decoder with a cache has a hundred inputs and outputs. */
const MOST_LINES = 6;

export function rangeRows(profiles: readonly Profile[]): Row[] {
  return profiles.flatMap((profile, index, { length }) =>
    profile.map((range): Row => [
      'Takes',
      `${length > 1 ? `Profile ${index}: ` : ''}${range.name} ${describeRange(range)}`,
    ]),
  );
}

/** Rows of one name stand together under it. */
export function RecordRows({ rows }: { readonly rows: readonly Row[] }) {
  const byName = groupBy(
    rows.filter(([, value]) => value),
    ([name]) => name,
  );
  return <Properties rows={[...byName].map(([name, own]) => [name, <Lines key={name} rows={own} />])} />;
}

function Lines({ rows }: { readonly rows: readonly Row[] }) {
  const [showsAll, setShowsAll] = useState(false);
  const shown = showsAll ? rows : rows.slice(0, MOST_LINES);
  return (
    <>
      {shown.map(([, value], at) => (
        <div key={at}>{value}</div>
      ))}
      {shown.length < rows.length && (
        <LinkButton onClick={() => setShowsAll(true)}>Show {rows.length - shown.length} more</LinkButton>
      )}
    </>
  );
}
