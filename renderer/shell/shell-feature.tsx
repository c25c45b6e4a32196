import type { Command } from '../commands/command.ts';
import { Palette } from '../commands/palette.tsx';
import { ShortcutSheet } from '../commands/shortcut-sheet.tsx';
import type { Feature } from '../features/feature.ts';
import { chooseModel, closeModel, reloadModel, unsavedWork } from '../files/open-model.ts';
import { showDialog } from '../stores/dialogs.ts';
import { hasModel, useDocument } from '../stores/document.ts';
import { isRunning, useJobs } from '../stores/jobs.ts';
import { getPreference, setPreference, setTheme, usePreferences } from '../stores/preferences.ts';
import { select, travel, useSelection } from '../stores/selection.ts';
import { About } from './about.tsx';
import { ConnectionBanner, DiskChangeBanner, OrphanBanners } from './banners.tsx';
import { focusNextRegion, focusPanel, togglePlace } from './focus.ts';
import { followMenus } from './host-menus.ts';
import { SHOWS_INSPECTOR } from './panes.ts';
import { CheckProgress, ModelSize } from './status-bar.tsx';
import { UnsavedWorkBanners } from './unsaved-work.tsx';

const fileCommands: Command[] = [
  { id: 'file.open', title: 'Open a model…', menu: 'File', group: 10, shortcut: 'Mod+O', run: chooseModel },
  {
    id: 'file.reload',
    title: 'Reload from disk',
    menu: 'File',
    group: 10,
    shortcut: 'Mod+R',
    enabled: hasModel,
    run: reloadModel,
  },
  {
    id: 'file.close',
    title: 'Close the model',
    menu: 'File',
    group: 90,
    enabled: () => useDocument.getState().state.status !== 'empty',
    run: closeModel,
  },
];

const THEME_TITLES = [
  ['light', 'Light theme'],
  ['dark', 'Dark theme'],
  ['system', 'The system’s theme'],
] as const;

const viewCommands: Command[] = [
  {
    id: 'view.palette',
    title: 'Command palette…',
    menu: 'View',
    group: 0,
    shortcut: 'Mod+K',
    run: () => showDialog((close) => <Palette onClose={close} />),
  },
  {
    id: 'view.side',
    title: 'Show or hide the side panel',
    menu: 'View',
    group: 2,
    shortcut: 'Mod+B',
    enabled: hasModel,
    run: () => togglePlace('side'),
  },
  {
    id: 'view.bottom',
    title: 'Show or hide the bottom panel',
    menu: 'View',
    group: 2,
    shortcut: 'Mod+J',
    enabled: hasModel,
    run: () => togglePlace('bottom'),
  },
  {
    id: 'view.inspector',
    title: 'Show or hide the inspector',
    menu: 'View',
    group: 2,
    shortcut: 'Mod+I',
    enabled: hasModel,
    run: () => setPreference(SHOWS_INSPECTOR, !getPreference(SHOWS_INSPECTOR, true)),
  },
  ...THEME_TITLES.map(([theme, title]): Command => ({
    id: `theme.${theme}`,
    title,
    menu: 'View',
    group: 90,
    keywords: 'colours colors appearance mode',
    enabled: () => usePreferences.getState().theme !== theme,
    run: () => setTheme(theme),
  })),
];

const goCommands: Command[] = [
  {
    id: 'go.back',
    title: 'Back',
    menu: 'Go',
    group: 0,
    shortcut: 'Alt+Left',
    enabled: () => useSelection.getState().back.length > 0,
    run: () => travel('back'),
  },
  {
    id: 'go.forward',
    title: 'Forward',
    menu: 'Go',
    group: 0,
    shortcut: 'Alt+Right',
    enabled: () => useSelection.getState().forward.length > 0,
    run: () => travel('forward'),
  },
  {
    id: 'go.deselect',
    title: 'Clear the selection',
    menu: 'Go',
    group: 80,
    shortcut: 'Escape',
    enabled: () => useSelection.getState().selection !== null,
    run: () => select(null),
  },
  {
    id: 'go.nextRegion',
    title: 'Focus the next part',
    menu: 'Go',
    group: 90,
    shortcut: 'F6',
    run: () => focusNextRegion(1),
  },
  {
    id: 'go.previousRegion',
    title: 'Focus the previous part',
    menu: 'Go',
    group: 90,
    shortcut: 'Shift+F6',
    run: () => focusNextRegion(-1),
  },
];

const helpCommands: Command[] = [
  {
    id: 'help.shortcuts',
    title: 'Keyboard shortcuts',
    menu: 'Help',
    group: 0,
    shortcut: '?',
    run: () => showDialog((close) => <ShortcutSheet onClose={close} />),
  },
  {
    id: 'help.about',
    title: 'About trtscope',
    menu: 'Help',
    group: 90,
    keywords: 'version',
    run: () => showDialog((close) => <About onClose={close} />),
  },
];

/** The window's own commands, and one for each panel of `features`. */
export function shellFeature(features: readonly Feature[]): Feature {
  const panelCommands = features
    .flatMap((feature) => feature.panels ?? [])
    .map(({ id, place, title, shortcut }): Command => ({
      id: `panel.${id}`,
      title,
      menu: 'Go',
      group: 2,
      shortcut,
      keywords: 'show panel',
      enabled: hasModel,
      run: () => focusPanel(place, id),
    }));
  return {
    start() {
      followMenus();
      addEventListener('beforeunload', (event) => {
        // A browser's session outlives its page. The desktop's ends with its window.
        const hasWork = unsavedWork().length > 0 || useJobs.getState().jobs.some(isRunning);
        if (window.trtscope && hasWork) event.preventDefault();
      });
    },
    commands: [...fileCommands, ...panelCommands, ...viewCommands, ...goCommands, ...helpCommands],
    banners: [ConnectionBanner, DiskChangeBanner, UnsavedWorkBanners, OrphanBanners],
    statusItems: [CheckProgress, ModelSize],
  };
}
