import { FolderOpen, X } from 'lucide-react';
import { releaseName } from '../../../app/runtime/tensorrt/installations/installation.ts';
import type { PluginCreator, PluginLibrary } from '../../../app/runtime/tensorrt/plugins/plugins.ts';
import { Button, IconButton } from '../../components/button.tsx';
import { Callout } from '../../components/callout.tsx';
import { Dialog } from '../../components/dialog.tsx';
import { FailureNote } from '../../components/failure-note.tsx';
import { JobView } from '../../components/job-view.tsx';
import { Disclosure, Row, Spacer, Stack, Table } from '../../components/layout.tsx';
import { Badge } from '../../components/status.tsx';
import { chooseFile } from '../../files/choose-file.tsx';
import { call } from '../../host/client.ts';
import { useCall } from '../../host/use-call.ts';
import { showDialog } from '../../stores/dialogs.ts';
import { isRunning, startJob, useJob } from '../../stores/jobs.ts';
import { showError } from '../../stores/toasts.ts';
import { baseName } from '../../text/paths.ts';
import styles from './custom-ops.module.css';
import { RoiOffer, useHasRoiPlugins } from './roi-offer.tsx';
import { useCustomOps, usePluginHost } from './store.ts';

export function showLibraries(): void {
  showDialog((close) => <LibrariesDialog onClose={close} />);
}

function LibrariesDialog({ onClose }: { readonly onClose: () => void }) {
  const paths = useCustomOps((state) => state.libraries);
  const { installation, takesPlugins } = usePluginHost();
  const hasRoiPlugins = useHasRoiPlugins();
  const { value: plugins, failure } = useCall('customOps.plugins', installation && {}, [
    installation?.id,
    paths,
  ]);
  const job = useJob('customOps.addLibrary');

  async function load() {
    const path = await chooseFile({ mode: 'open', title: 'Load a plugin library', extensions: [] });
    if (path !== null) await startJob('customOps.addLibrary', { path }, `Loading ${baseName(path)}`);
  }

  const footer = (
    <>
      <Button
        icon={FolderOpen}
        busy={isRunning(job)}
        disabled={!takesPlugins}
        onClick={() => load().catch(showError)}
      >
        Load a library…
      </Button>
      <Spacer />
      <Button onClick={onClose}>Done</Button>
    </>
  );
  return (
    <Dialog
      title="Plugin libraries"
      description="A library is native code that runs with your rights. It stays loaded until this window closes."
      width={680}
      footer={footer}
      onClose={onClose}
    >
      <Stack gap={12}>
        {!takesPlugins && (
          <Callout
            tone="info"
            title={installation ? `${releaseName(installation)} takes no plugins` : 'There is no TensorRT'}
          >
            Choose TensorRT 10 or 11 in the header to load a library. Declaring an operator's outputs works
            with any.
          </Callout>
        )}
        <FailureNote message={failure?.message ?? null} />
        <JobView job={job} />
        {takesPlugins && paths.length === 0 && (
          <p className="muted">
            None is loaded. Both kinds work: those that register themselves, and those that export
            getCreators.
          </p>
        )}
        {paths.map((path) => (
          <Library
            key={path}
            path={path}
            loaded={plugins?.libraries.find((library) => library.path === path)}
            onRemove={() => call('customOps.removeLibrary', { path }).catch(showError)}
          />
        ))}
        {takesPlugins && !hasRoiPlugins && <RoiOffer title="RoIAlign and RoIPool come with trtscope" />}
        {takesPlugins && plugins && plugins.standard.length > 0 && (
          <Disclosure title={`NVIDIA's own plugins (${plugins.standard.length})`}>
            <Creators creators={plugins.standard} />
          </Disclosure>
        )}
      </Stack>
    </Dialog>
  );
}

interface LibraryProps {
  readonly path: string;
  readonly loaded: PluginLibrary | undefined;
  readonly onRemove: () => void;
}

function Library({ path, loaded, onRemove }: LibraryProps) {
  return (
    <section aria-label={baseName(path)} className={styles.card}>
      <Row>
        <strong>{baseName(path)}</strong>
        {loaded?.kind && (
          <Badge>{loaded.kind === 'get-creators' ? 'Exports getCreators' : 'Registers itself'}</Badge>
        )}
        {loaded?.fault && <Badge tone="error">Not usable</Badge>}
        <Spacer />
        <IconButton size="small" icon={X} label={`Unload ${baseName(path)}`} onClick={onRemove} />
      </Row>
      <code className="caption">{path}</code>
      {loaded?.fault && (
        <p>
          {loaded.fault.explanation} {loaded.fault.advice}
        </p>
      )}
      {loaded && loaded.creators.length > 0 && <Creators creators={loaded.creators} />}
    </section>
  );
}

function Creators({ creators }: { readonly creators: readonly PluginCreator[] }) {
  return (
    <Table className={styles.creators}>
      <thead>
        <tr>
          <th>Creator</th>
          <th>Version</th>
          <th>Namespace</th>
          <th>Fields</th>
        </tr>
      </thead>
      <tbody>
        {creators.map(({ name, version, namespace, fields, interface: kind }) => (
          <tr key={[name, version, namespace].join('\0')}>
            <td>
              <code>{name}</code>
              <div className="caption">{kind}</div>
            </td>
            <td>{version}</td>
            <td>{namespace || <span className="muted">none</span>}</td>
            <td>
              <ul className={styles.fields}>
                {fields.map((field, position) => (
                  <li key={position} className="mono">
                    {field.name} <span className="muted">{field.type}</span>
                  </li>
                ))}
              </ul>
            </td>
          </tr>
        ))}
      </tbody>
    </Table>
  );
}
