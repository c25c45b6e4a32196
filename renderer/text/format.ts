export { formatBytes, formatCount, formatNumber } from '../../app/base/counts.ts';
export { describeShape as formatShape } from '../../app/runtime/profiles/profile.ts';

export function formatDuration(milliseconds: number): string {
  if (milliseconds < 1000) return `${Math.round(milliseconds)} ms`;
  if (milliseconds < 59_950) return `${(milliseconds / 1000).toFixed(1)} s`;
  const seconds = Math.round(milliseconds / 1000);
  return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}
