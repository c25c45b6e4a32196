import prettyBytes from 'pretty-bytes';

/** `1.5 MB`. Rounded first, so that 999,999 bytes are not shown as 1000 kB. */
export const formatBytes = (bytes: number): string => prettyBytes(Number(bytes.toPrecision(3)));

/** `1,200`, of a whole number. `toLocaleString` would first load locale data, which takes 20 to 40 ms. */
export function formatNumber(value: number): string {
  return String(value).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** `1 node`, `1,200 nodes`. */
export function formatCount(count: number, singular: string, plural = `${singular}s`): string {
  return `${formatNumber(count)} ${count === 1 ? singular : plural}`;
}
