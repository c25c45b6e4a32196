import type { DataSummary } from '../../../app/runtime/data/data-summary.ts';
import { Stack, Table } from '../../components/layout.tsx';
import { formatShape } from '../../text/format.ts';
import styles from './data.module.css';

const short = (value: number) => (Number.isInteger(value) ? value : Number(value.toPrecision(3)));

interface Props {
  readonly summary: DataSummary;
  readonly isFromImages: boolean;
}

export function SampleView({ summary: { description, notes, inputs, pictures }, isFromImages }: Props) {
  return (
    <Stack gap={10} className={styles.samples}>
      <strong>{description}</strong>
      {pictures.length > 0 && (
        <ul aria-label="The first images, as the model gets them" className={styles.pictures}>
          {pictures.map(({ name, png }) => (
            <li key={name}>
              <img alt="" src={`data:image/png;base64,${png}`} />
              <span className="truncate" title={name}>
                {name}
              </span>
            </li>
          ))}
        </ul>
      )}
      <Table>
        <thead>
          <tr>
            <th>Input</th>
            <th>Type</th>
            <th>Shape</th>
            <th>Range in the first samples</th>
          </tr>
        </thead>
        <tbody>
          {inputs.map(({ name, dtype, shape, range, madeUp }) => (
            <tr key={name}>
              <td className="mono">{name}</td>
              <td>{dtype}</td>
              <td>{formatShape(shape)}</td>
              <td>{madeUp ? 'Made up' : (range?.map(short).join(' to ') ?? 'No finite values')}</td>
            </tr>
          ))}
        </tbody>
      </Table>
      {notes.map((note) => (
        <p key={note} className={styles.note}>
          {note}
        </p>
      ))}
      {pictures.length > 0 && (
        <p className={styles.note}>
          {isFromImages
            ? 'The pictures are drawn from the tensors, with the normalisation and the channel order undone.'
            : 'The pictures are drawn from the arrays as RGB, with their range spread from black to white.'}
        </p>
      )}
    </Stack>
  );
}
