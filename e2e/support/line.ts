import type { Page, WebSocketRoute } from '@playwright/test';
import { expect } from './fixture.ts';

/** Stands between a page and its server, as a tunnel does. Call it before the page loads. */
export async function lineOf(page: Page) {
  let socket: WebSocketRoute;
  let isCut = false;
  await page.routeWebSocket(/\/api/, (route) => {
    if (isCut) return route.close();
    socket = route;
    route.connectToServer();
  });
  const banner = page.getByText('The connection to trtscope was lost');
  return {
    async cut() {
      isCut = true;
      await socket.close();
      await expect(banner).toBeVisible();
    },
    async mend() {
      isCut = false;
      await expect(banner).toBeHidden();
    },
  };
}
