type KeyPress = Pick<KeyboardEvent, 'key' | 'code' | 'ctrlKey' | 'metaKey' | 'altKey' | 'shiftKey'>;

const IS_MAC = typeof navigator !== 'undefined' && navigator.userAgent.includes('Macintosh');
const KEY_LABELS: Readonly<Record<string, string>> = {
  Mod: IS_MAC ? '⌘' : 'Ctrl',
  Alt: IS_MAC ? '⌥' : 'Alt',
  Left: '←',
  Right: '→',
  Up: '↑',
  Down: '↓',
  Escape: 'Esc',
};

/** The last key may itself be `+`. */
function keysOf(shortcut: string): string[] {
  return shortcut.split(/\+(?!$)/);
}

export function shortcutLabels(shortcut: string): string[] {
  return keysOf(shortcut).map((key) => KEY_LABELS[key] ?? key);
}

export function matchesShortcut(shortcut: string, press: KeyPress): boolean {
  const keys = keysOf(shortcut);
  const wanted = keys.at(-1)!.toLowerCase();
  // Which signs need Shift depends on the keyboard's layout.
  const isSign = /^[^a-z0-9]$/.test(wanted);
  return (
    pressedKey(press) === wanted &&
    keys.includes('Mod') === (press.ctrlKey || press.metaKey) &&
    keys.includes('Alt') === press.altKey &&
    (isSign || keys.includes('Shift') === press.shiftKey)
  );
}

/** A layout in another script has no Latin letters, so its keys are known by their place. */
function pressedKey({ key, code }: KeyPress): string {
  const place = /^(?:Key|Digit)(.)$/.exec(code)?.[1];
  const name = place && !/^[ -~]+$/.test(key) ? place : key.replace(/^Arrow/, '');
  return name.toLowerCase();
}
