import { Check, Copy } from 'lucide-react';
import { useEffect, useState } from 'react';
import { shortcutLabels } from '../commands/shortcut.ts';
import { showError } from '../stores/toasts.ts';
import { IconButton } from './button.tsx';
import styles from './code.module.css';

const CONFIRMED_MS = 1500;

interface CopyButtonProps {
  readonly text: string | (() => string);
  readonly label: string;
}

export function CopyButton({ text, label }: CopyButtonProps) {
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    if (!copied) return undefined;
    const timer = setTimeout(() => setCopied(false), CONFIRMED_MS);
    return () => clearTimeout(timer);
  }, [copied]);
  const copy = () =>
    navigator.clipboard
      .writeText(typeof text === 'string' ? text : text())
      .then(() => setCopied(true), showError);
  return (
    <IconButton size="small" icon={copied ? Check : Copy} label={copied ? 'Copied' : label} onClick={copy} />
  );
}

interface CodeBlockProps {
  /** What it holds, as in "Copy the command": `the command`. */
  readonly label: string;
  readonly children: string;
}

export function CodeBlock({ label, children }: CodeBlockProps) {
  return (
    <div className={styles.block}>
      <pre tabIndex={0}>{children}</pre>
      <CopyButton text={children} label={`Copy ${label}`} />
    </div>
  );
}

export function Keys({ shortcut }: { readonly shortcut: string }) {
  return (
    <span className={styles.keys}>
      {shortcutLabels(shortcut).map((key) => (
        <kbd key={key}>{key}</kbd>
      ))}
    </span>
  );
}
