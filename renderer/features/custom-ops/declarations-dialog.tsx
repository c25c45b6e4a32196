import { Download, FileCode, Trash2, Upload } from 'lucide-react';
import { useState } from 'react';
import { toFailure } from '../../../app/base/errors.ts';
import type { Declaration } from '../../../app/model/declarations/declaration.ts';
import { SHIPPED_DECLARATIONS } from '../../../app/model/declarations/shipped-declarations.ts';
import { Button, IconButton } from '../../components/button.tsx';
import { Dialog } from '../../components/dialog.tsx';
import { FailureNote } from '../../components/failure-note.tsx';
import { Disclosure, Row, Spacer, Stack } from '../../components/layout.tsx';
import { Badge } from '../../components/status.tsx';
import { showDialog } from '../../stores/dialogs.ts';
import { forgetDeclaration, generateProject, importDeclarations, saveDeclarations } from './actions.ts';
import styles from './custom-ops.module.css';
import { OutputText } from './output-fields.tsx';
import { operatorKey, ORIGIN_LABELS, useCustomOps, type Origin } from './store.ts';

export function showDeclarations(): void {
  showDialog((close) => <DeclarationsDialog onClose={close} />);
}

function DeclarationsDialog({ onClose }: { readonly onClose: () => void }) {
  const own = useCustomOps((state) => state.own);
  const launched = useCustomOps((state) => state.launched);
  const [failure, setFailure] = useState<string | null>(null);
  const isEmpty = own.length + launched.length === 0;
  const attempt = (work: () => Promise<void>) => () => {
    setFailure(null);
    work().catch((error: unknown) => setFailure(toFailure(error).message));
  };

  const rows = (declarations: readonly Declaration[], origin: Origin) =>
    declarations.map((declaration, position) => (
      <li key={`${origin}${position}${operatorKey(declaration)}`}>
        <Row gap={6}>
          <strong className="truncate">{declaration.op}</strong>
          <span className="muted truncate">{declaration.description ?? declaration.domain}</span>
          {origin === 'launched' && <Badge>{ORIGIN_LABELS[origin]}</Badge>}
          <Spacer />
          <IconButton
            size="small"
            icon={FileCode}
            label={`Generate a plugin for ${declaration.op}`}
            onClick={attempt(() => generateProject(declaration))}
          />
          {origin === 'own' && (
            <IconButton
              size="small"
              icon={Trash2}
              label={`Remove ${declaration.op}`}
              onClick={attempt(() => forgetDeclaration(declaration))}
            />
          )}
        </Row>
        {declaration.outputs.map((output, at) => (
          <OutputText key={at} output={output} />
        ))}
      </li>
    ));

  const footer = (
    <>
      <Button icon={Upload} onClick={attempt(importDeclarations)}>
        Import…
      </Button>
      <Button icon={Download} disabled={isEmpty} onClick={attempt(saveDeclarations)}>
        Save to a file…
      </Button>
      <Spacer />
      <Button onClick={onClose}>Done</Button>
    </>
  );
  return (
    <Dialog
      title="Operator declarations"
      description="The outputs of operators that TensorRT lacks, so that the nodes after them can be checked."
      width={640}
      footer={footer}
      onClose={onClose}
    >
      <Stack gap={12}>
        <FailureNote message={failure} />
        {isEmpty ? (
          <p className="muted">
            You have none yet. Select a node of an unknown operator to declare it, or import a file.
          </p>
        ) : (
          <ul aria-label="Your declarations" className={styles.summary}>
            {rows(launched, 'launched')}
            {rows(own, 'own')}
          </ul>
        )}
        <Disclosure title={`Shipped with trtscope (${SHIPPED_DECLARATIONS.length})`}>
          <ul aria-label="Shipped declarations" className={styles.summary}>
            {rows(SHIPPED_DECLARATIONS, 'shipped')}
          </ul>
        </Disclosure>
      </Stack>
    </Dialog>
  );
}
