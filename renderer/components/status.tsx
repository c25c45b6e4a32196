import {
  CircleCheck,
  CircleDashed,
  CircleQuestionMark,
  Info,
  OctagonX,
  TriangleAlert,
  type LucideIcon,
} from 'lucide-react';
import type { ReactNode } from 'react';
import styles from './status.module.css';

export type Tone = 'neutral' | 'info' | 'success' | 'warning' | 'error';

/** `pending` is the screen's own: the check has not reached the node yet. */
export type Status = 'supported' | 'unsupported' | 'unchecked' | 'pending';

const TONE_ICONS: Readonly<Record<Tone, LucideIcon>> = {
  neutral: Info,
  info: Info,
  success: CircleCheck,
  warning: TriangleAlert,
  error: OctagonX,
};

export const STATUS_LOOKS: Readonly<Record<Status, { label: string; tone: Tone; icon: LucideIcon }>> = {
  supported: { label: 'Supported', tone: 'success', icon: CircleCheck },
  unsupported: { label: 'Unsupported', tone: 'error', icon: OctagonX },
  unchecked: { label: 'Unchecked', tone: 'warning', icon: CircleQuestionMark },
  pending: { label: 'No verdict yet', tone: 'neutral', icon: CircleDashed },
};

export function StatusIcon({ status, size = 14 }: { readonly status: Status; readonly size?: number }) {
  const { label, tone, icon: Icon } = STATUS_LOOKS[status];
  return <Icon size={size} role="img" aria-label={label} data-tone={tone} className={styles.icon} />;
}

export function ToneIcon({ tone, size = 14 }: { readonly tone: Tone; readonly size?: number }) {
  const Icon = TONE_ICONS[tone];
  return <Icon size={size} aria-hidden data-tone={tone} className={styles.icon} />;
}

interface BadgeProps {
  readonly tone?: Tone;
  readonly icon?: LucideIcon;
  readonly title?: string;
  readonly children: ReactNode;
}

export function Badge({ tone = 'neutral', icon: Icon, title, children }: BadgeProps) {
  return (
    <span data-tone={tone} title={title} className={styles.badge}>
      {Icon && <Icon size={12} aria-hidden />}
      {children}
    </span>
  );
}

export function StatusBadge({ status }: { readonly status: Status }) {
  const { label, tone, icon } = STATUS_LOOKS[status];
  return (
    <Badge tone={tone} icon={icon}>
      {label}
    </Badge>
  );
}
