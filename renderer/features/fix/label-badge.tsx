import type { FixLabel } from '../../../app/tasks/fix/definition/fix-info.ts';
import { LABEL_NAMES } from '../../../app/tasks/fix/proof-text.ts';
import { Badge } from '../../components/status.tsx';

const MEANINGS: Readonly<Record<FixLabel, string>> = {
  exact: 'Same inputs and outputs, and the same results up to rounding.',
  approximate: 'Same inputs and outputs. The results change a little.',
  'changes-interface': 'The code that calls the model must change too.',
};

export function LabelBadge({ label }: { readonly label: FixLabel }) {
  return (
    <Badge tone={label === 'exact' ? 'neutral' : 'warning'} title={MEANINGS[label]}>
      {LABEL_NAMES[label]}
    </Badge>
  );
}
