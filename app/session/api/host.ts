import type { FileRequest, MenuSpec } from './session.ts';

/** What a host can do for the screen. A browser can do none of the optional parts. */
export interface Host {
  /** The model named on the command line. */
  readonly model?: string;
  readonly chooseFile?: (request: FileRequest) => Promise<string | null>;
  readonly setMenus?: (menus: readonly MenuSpec[]) => void;
}
