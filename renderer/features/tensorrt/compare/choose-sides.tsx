import { Plus, X } from 'lucide-react';
import type { Installation } from '../../../../app/runtime/tensorrt/installations/installation.ts';
import { sideName } from '../../../../app/tasks/compare/changes.ts';
import { Button, IconButton } from '../../../components/button.tsx';
import { Checkbox, Select } from '../../../components/fields.tsx';
import { Row, Spacer, Stack } from '../../../components/layout.tsx';
import { isRunning, useJob } from '../../../stores/jobs.ts';
import styles from '../tensorrt.module.css';
import { compare, useCompare } from './store.ts';

interface ChooseSidesProps {
  readonly revision: number;
  /** Two or more, oldest first. */
  readonly installations: readonly Installation[];
  readonly currentId: string | undefined;
}

/** From the one in use to the newest, or to it from the one before when it is the newest. */
function suggestion(ids: readonly string[], currentId: string | undefined): readonly string[] {
  return currentId && ids.slice(0, -1).includes(currentId) ? [currentId, ids.at(-1)!] : ids.slice(-2);
}

export function ChooseSides({ revision, installations, currentId }: ChooseSidesProps) {
  const { chosen, build } = useCompare();
  const isBusy = isRunning(useJob('compare.run'));
  const all = installations.map(({ id }) => id);
  const ids = chosen?.every((id) => all.includes(id)) ? chosen : suggestion(all, currentId);
  const unused = all.find((id) => !ids.includes(id));
  const options = installations.map((each) => ({ value: each.id, label: sideName(each, installations) }));
  const choose = (next: readonly string[]) => useCompare.setState({ chosen: next });
  // Picking one that stands in another row swaps the two, so that none is listed twice.
  const pick = (row: number, id: string) =>
    choose(ids.map((other, at) => (at === row ? id : other === id ? ids[row]! : other)));

  return (
    <Stack gap={6}>
      {ids.map((id, row) => {
        const label = row === 0 ? 'From' : row === ids.length - 1 ? 'To' : 'Via';
        return (
          <Row key={row} gap={6}>
            <span className={styles.sideLabel}>{label}</span>
            <Select
              aria-label={label}
              className={styles.grow}
              value={id}
              options={options}
              onChange={(picked) => pick(row, picked)}
            />
            {ids.length > 2 && (
              <IconButton
                size="small"
                icon={X}
                label="Leave out"
                onClick={() => choose(ids.toSpliced(row, 1))}
              />
            )}
          </Row>
        );
      })}
      <Row gap={4}>
        <Checkbox
          label="Try builds too"
          checked={build}
          onChange={(on) => useCompare.setState({ build: on })}
        />
        <Spacer />
        {unused && (
          <IconButton icon={Plus} label="Add an installation" onClick={() => choose([...ids, unused])} />
        )}
        <Button disabled={isBusy} onClick={() => compare(revision, ids)}>
          Compare
        </Button>
      </Row>
    </Stack>
  );
}
