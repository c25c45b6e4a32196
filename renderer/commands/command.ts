export const MENUS = ['File', 'Model', 'View', 'Go', 'Help'] as const;

/** One definition feeds the palette, the menus, the keyboard and the shortcut sheet. */
export interface Command {
  /** `subject.verb`, unique. */
  readonly id: string;
  /** Sentence case, with `…` when it asks something first. */
  readonly title: string;
  readonly menu: (typeof MENUS)[number];
  /** Commands of one group stand together in their menu, lower numbers first. Without one, only the palette has it. */
  readonly group?: number;
  /** `Mod+Shift+E`, `Alt+Left`, `N`, `?`. Mod is Ctrl, or ⌘ on a Mac. Keys without Mod do nothing while one types. */
  readonly shortcut?: string;
  /** More words that find it in the palette. */
  readonly keywords?: string;
  enabled?(): boolean;
  /** A failure is shown to the user. */
  run(): unknown;
}
