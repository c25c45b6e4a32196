import type { ModelOutline, PortSummary } from '../../../app/tasks/cut/contract.ts';
import { Stack } from '../../components/layout.tsx';
import { Name } from '../../panels/node-list.tsx';
import { formatBytes, formatCount } from '../../text/format.ts';
import styles from './extract.module.css';

/** More than a reader goes through; a cut across a whole decoder has hundreds. */
const MOST_PORTS = 40;

export function sizeText({ nodeCount, weightBytes }: ModelOutline): string {
  return `${formatCount(nodeCount, 'node')} and ${formatBytes(weightBytes)} of weights and constants`;
}

export function Ports({ inputs, outputs }: ModelOutline) {
  return (
    <Stack gap={12} className={styles.ports} tabIndex={0} role="group" aria-label="Inputs and outputs">
      <PortList noun="input" ports={inputs} />
      <PortList noun="output" ports={outputs} />
    </Stack>
  );
}

function PortList({ noun, ports }: { readonly noun: string; readonly ports: readonly PortSummary[] }) {
  return (
    <section>
      <h3>{formatCount(ports.length, noun)}</h3>
      {ports.slice(0, MOST_PORTS).map(({ name, type }, at) => (
        <div key={at} className={styles.port}>
          <Name>{name}</Name>
          <span className="mono muted">{type.replace('[', ' [')}</span>
        </div>
      ))}
      {ports.length > MOST_PORTS && (
        <p className="muted">And {formatCount(ports.length - MOST_PORTS, 'other')}.</p>
      )}
    </section>
  );
}
