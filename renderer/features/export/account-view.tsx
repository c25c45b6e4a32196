import type { Account } from '../../../app/session/api/export.ts';
import { Button } from '../../components/button.tsx';
import { Dialog } from '../../components/dialog.tsx';
import { Disclosure, Stack, Table } from '../../components/layout.tsx';
import { formatCount } from '../../text/format.ts';
import styles from './export.module.css';
import { backToForm } from './store.ts';

/** How each precision fared, and why one was taken. */
export function Candidates({ account: { candidates, notes } }: { readonly account: Account }) {
  const [headings, ...rows] = candidates;
  if (!headings) return null;
  const last = headings.length - 1;
  const numeric = (column: number) => (column > 0 && column < last) || undefined;
  return (
    <Stack gap={6}>
      <Table aria-label="Candidates" className={styles.candidates}>
        <thead>
          <tr>
            {['Candidate', ...headings.slice(1, last), 'Outcome'].map((heading, column) => (
              <th key={heading} data-numeric={numeric(column)}>
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((cells) => (
            <tr key={cells[0]} data-chosen={cells[last] === 'chosen' || undefined}>
              {cells.map((cell, column) => (
                <td key={column} data-numeric={numeric(column)}>
                  {cell}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </Table>
      <p>{notes[0]}</p>
      {notes.length > 1 && (
        <Disclosure title={`${formatCount(notes.length - 1, 'note')} on the conversion`}>
          {notes.slice(1).map((note) => (
            <p key={note} className="caption">
              {note}
            </p>
          ))}
        </Disclosure>
      )}
    </Stack>
  );
}

export function OverBudgetView({
  account,
  onClose,
}: {
  readonly account: Account;
  readonly onClose: () => void;
}) {
  const footer = (
    <>
      <Button onClick={onClose}>Close</Button>
      <Button data-autofocus variant="primary" onClick={backToForm}>
        Change the settings
      </Button>
    </>
  );
  return (
    <Dialog
      title="The budget cannot be held"
      description="Nothing was written, and any earlier engine is as it was."
      width={640}
      footer={footer}
      onClose={onClose}
    >
      <Candidates account={account} />
      <p>Allow a larger error, or choose a precision with more bits.</p>
    </Dialog>
  );
}
