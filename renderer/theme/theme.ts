import { create } from 'zustand';
import { usePreferences } from '../stores/preferences.ts';

const systemIsDark = matchMedia('(prefers-color-scheme: dark)');

function currentTheme(): 'light' | 'dark' {
  const { theme } = usePreferences.getState();
  if (theme !== 'system') return theme;
  return systemIsDark.matches ? 'dark' : 'light';
}

/** The theme in force. By the time that it changes, the CSS variables hold the new colours. */
export const useTheme = create<{ theme: 'light' | 'dark' }>(() => ({ theme: currentTheme() }));

export function followTheme(): void {
  const apply = () => {
    const theme = currentTheme();
    document.documentElement.dataset.theme = theme;
    if (theme !== useTheme.getState().theme) useTheme.setState({ theme });
  };
  apply();
  systemIsDark.addEventListener('change', apply);
  usePreferences.subscribe(apply);
}
