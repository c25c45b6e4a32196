/** Who may talk to the server. It reads files and loads native plugins, so it is guarded as a shell would be. */
import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';

/** Any port: an SSH tunnel's near end need not have the server's. Names are checked against DNS rebinding. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?$/i;

/** Why a request from elsewhere is refused, or null for one from our own page or a local program. */
export function foreignReason({ headers: { host, origin } }: IncomingMessage): string | null {
  if (!host || !LOOPBACK_HOST.test(host)) return 'trtscope answers only at 127.0.0.1 or localhost.';
  if (origin !== undefined && origin !== `http://${host}`) return 'trtscope answers only its own page.';
  return null;
}

export function hasToken(url: URL, token: string): boolean {
  const digest = (text: string) => createHash('sha256').update(text).digest();
  return timingSafeEqual(digest(url.searchParams.get('token') ?? ''), digest(token));
}
