import type { Failure } from '../../base/errors.ts';
import type { FileFault } from '../../model/onnx/file-fault.ts';
import type { ModelGraph } from './view.ts';

/** The model on screen. Node and tensor ids hold for one `revision`; each open, reload or edit makes a new one. */
export interface DocumentInfo {
  /** Stays the same through edits and reloads. */
  readonly id: string;
  readonly revision: number;
  readonly path: string;
  /** What the names of saved files are made from. It is `path`, unless that is in trtscope's cache. */
  readonly visiblePath: string;
  /** The file was dropped on a browser, so `path` is a copy that never changes. */
  readonly isCopy: boolean;
  readonly name: string;
  readonly bytes: number;
  /** Why this revision exists. After a reload or an edit the screen keeps its place. */
  readonly cause: 'open' | 'reload' | 'edit';
  /** A working copy that differs from the file. */
  readonly edited: boolean;
}

export type DocumentState =
  | { readonly status: 'empty' }
  | { readonly status: 'opening'; readonly path: string }
  | { readonly status: 'open'; readonly document: DocumentInfo; readonly graph: ModelGraph }
  /** `fault` is set when the file could be read but holds no model. */
  | {
      readonly status: 'failed';
      readonly path: string;
      readonly failure: Failure;
      readonly fault: FileFault | null;
    };

/** How the model's file, or one of its weights files, now differs from what was opened. */
export interface DiskChange {
  readonly name: string;
  readonly isWeights: boolean;
  readonly change: 'modified' | 'deleted' | 'arrived';
}

/** Steps that an earlier window left unsaved. */
export interface UnsavedWork {
  readonly journal: string;
  /** Where the model was. */
  readonly path: string;
  /** When the last step was made, in milliseconds since 1970. */
  readonly time: number;
  readonly titles: readonly string[];
}

export interface Sample {
  readonly path: string;
  readonly title: string;
  readonly description: string;
  /** What the sample was made to show. The verdict itself comes from TensorRT when it is opened. */
  readonly shows: 'builds' | 'blocked' | 'overflow';
}

export interface Preferences {
  readonly theme: 'system' | 'light' | 'dark';
  /** Panel sizes in pixels and view switches, under names that the screen chooses. */
  readonly screen: Readonly<Record<string, number | boolean | string>>;
}

export interface SessionInfo {
  readonly version: string;
  readonly platform: string;
  readonly pathSeparator: string;
  /** Whether `files.choose` works. Without it the screen browses through `files.list`. */
  readonly nativeDialogs: boolean;
  readonly samples: readonly Sample[];
  readonly preferences: Preferences;
}

export interface RecentFile {
  readonly path: string;
  readonly exists: boolean;
}

export interface FolderListing {
  readonly path: string;
  readonly parent: string | null;
  readonly entries: readonly {
    name: string;
    path: string;
    isFolder: boolean;
    bytes: number;
    modified: number;
  }[];
  /** Home, the working directory and the like. */
  readonly places: readonly { label: string; path: string }[];
}

export interface FileRequest {
  readonly mode: 'open' | 'save' | 'folder';
  readonly title: string;
  /** Without dots. Empty takes every file. */
  readonly extensions: readonly string[];
  readonly defaultPath?: string;
}

export interface MenuSpec {
  readonly label: string;
  /** Null is a separator. The page handles the shortcuts itself; the menu only shows them. */
  readonly items: readonly ({ command: string; label: string; shortcut?: string; enabled: boolean } | null)[];
}

export interface SessionCalls {
  /**
   * The page's first call, made once it listens. A page that comes back is then sent all that it missed.
   * A new session opens `resume`, or without it the model named on the command line.
   */
  'session.start'(params: { resume?: string }): SessionInfo;
  'session.recent'(params: Record<string, never>): RecentFile[];
  'session.forgetRecent'(params: { path: string }): RecentFile[];
  'session.setPreferences'(params: Partial<Preferences>): Preferences;
  /** False where the host has no menu bar, so that the page draws its own. */
  'session.setMenus'(params: { menus: readonly MenuSpec[] }): boolean;
  /** The outcome, failure included, arrives as `document.changed`. */
  'document.open'(params: { path: string }): void;
  'document.reload'(params: Record<string, never>): void;
  'document.close'(params: Record<string, never>): void;
  /** Lets external weights be read from a folder outside the model's own, and reloads. */
  'document.allowFolder'(params: { folder: string }): void;
  /** For all models, newest first. */
  'document.unsaved'(params: Record<string, never>): UnsavedWork[];
  'document.restore'(params: { revision: number; journal: string }): void;
  'document.discardUnsaved'(params: { journal: string }): void;
  /** Without a path: the open model's folder, or else the working directory. */
  'files.list'(params: { path?: string }): FolderListing;
  'files.choose'(params: FileRequest): string | null;
  /** With the folders above it. */
  'files.makeFolder'(params: { path: string }): void;
  'files.exists'(params: { path: string }): boolean;
  /** Saves what the screen made (CSV, SVG, PNG), whole or not at all. */
  'files.write'(params: { path: string; data: string; encoding: 'utf8' | 'base64' }): void;
  /**
   * A browser gives a dropped file no path, so it is copied to a temporary folder in pieces of up to 4 MiB.
   * Files of one `batch` land side by side, which keeps external weights beside their model. Returns the path.
   */
  'files.upload'(params: { batch: string; name: string; offset: number; base64: string }): string;
}

export interface SessionEvents {
  'document.changed': DocumentState;
  'document.diskChanged': DiskChange | null;
  /** For the open model. Steps do not fit when the file's content has changed since they were made. */
  'document.unsavedFound': (UnsavedWork & { readonly fits: boolean }) | null;
  'session.command': { readonly command: string };
  'session.notice': { readonly level: 'info' | 'warning' | 'error'; readonly message: string };
}
