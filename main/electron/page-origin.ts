export const SCHEME = 'trtscope';
export const PAGE_URL = `${SCHEME}://app/`;

/** Node gives a custom scheme's `origin` as "null", so the parts are compared. */
export function isOwnPage(address: string | undefined): boolean {
  const url = URL.parse(address ?? '');
  return url?.protocol === `${SCHEME}:` && url.host === 'app';
}
