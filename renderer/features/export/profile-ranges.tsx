import type { Profile } from '../../../app/runtime/profiles/profile.ts';
import { describeRange } from '../../../app/tasks/run/run-text.ts';

const MOST_RANGES = 6;

export function ProfileRanges({ profiles }: { readonly profiles: readonly Profile[] }) {
  const ranges = profiles.flatMap((profile, index, { length }) =>
    profile.map((range) => `${length > 1 ? `Profile ${index}: ` : ''}${range.name} ${describeRange(range)}`),
  );
  return (
    <>
      {ranges.slice(0, MOST_RANGES).map((range, index) => (
        <div key={index}>{range}</div>
      ))}
      {ranges.length > MOST_RANGES && `and ${ranges.length - MOST_RANGES} more`}
    </>
  );
}
