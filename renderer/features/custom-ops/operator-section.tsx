import { FileCode, Pencil, Plug, Trash2 } from 'lucide-react';
import type { Declaration } from '../../../app/model/declarations/declaration.ts';
import type { NodeId } from '../../../app/model/onnx/model-index.ts';
import { blockersOfNode } from '../../../app/tasks/check/result/result.ts';
import { Button, IconButton } from '../../components/button.tsx';
import { Row, Section, Spacer, Stack } from '../../components/layout.tsx';
import { Badge } from '../../components/status.tsx';
import { useCall } from '../../host/use-call.ts';
import { shownStatus, useCheck } from '../../stores/check.ts';
import type { ModelView } from '../../stores/model-view.ts';
import { showError } from '../../stores/toasts.ts';
import { forgetDeclaration, generateProject } from './actions.ts';
import styles from './custom-ops.module.css';
import { DeclarationForm } from './declaration-form.tsx';
import { draftOf, firstDraft } from './draft.ts';
import { showLibraries } from './libraries-dialog.tsx';
import { OutputText, Preview } from './output-fields.tsx';
import { RoiOffer, useHasRoiPlugins } from './roi-offer.tsx';
import { useDrafts, operatorKey, ORIGIN_LABELS, setDraft, useDeclaration, usePluginHost } from './store.ts';

interface NodeProps {
  readonly model: ModelView;
  readonly node: NodeId;
}

export function RoiSection({ model, node }: NodeProps) {
  const { op } = model.graph.nodes[node]!;
  const status = useCheck(({ result }) => shownStatus(result, node));
  const facts = useCall(
    'customOps.operator',
    /roi/i.test(op) ? { revision: model.revision, node } : null,
  ).value;
  const loaded = useHasRoiPlugins();
  if (!facts?.isRoi || status === 'supported' || loaded) return null;
  return (
    <Section title="Plugin">
      <RoiOffer title="trtscope ships RoIAlign and RoIPool plugins" />
    </Section>
  );
}

/** Null for a node that a declaration would add nothing to: one that is supported, or whose outputs ONNX defines. */
function useDeclarable({ model, node }: NodeProps) {
  const view = model.graph.nodes[node]!;
  const result = useCheck((state) => state.result);
  const found = useDeclaration(view);
  const isUsers = found !== null && found.origin !== 'shipped';
  const mayApply = view.callee === undefined && (isUsers || shownStatus(result, node) !== 'supported');
  const facts = useCall('customOps.operator', mayApply ? { revision: model.revision, node } : null).value;
  return facts && (found || !facts.hasShapeRule) ? { view, found, isUsers, facts } : null;
}

const PLUGIN_RULES = new Set([
  'unknown-operator',
  'onnxruntime-operator',
  'plugin-mismatch',
  'missing-plugin',
]);
const SECTION_ID = 'declared-outputs';

/** The form is far down the inspector, so the node's heading has a way to it. */
export function DeclareAction(props: NodeProps) {
  const declarable = useDeclarable(props);
  if (!declarable || declarable.found) return null;
  const reveal = () => {
    const section = document.getElementById(SECTION_ID);
    section?.querySelector('textarea')?.select();
    section?.scrollIntoView({ block: 'end' });
  };
  return (
    <Button size="small" icon={Pencil} onClick={reveal}>
      Declare outputs
    </Button>
  );
}

export function LoadAction({ node }: NodeProps) {
  const { takesPlugins } = usePluginHost();
  const wantsPlugin = useCheck(
    ({ result }) => !!result && blockersOfNode(result, node).some(({ rule }) => PLUGIN_RULES.has(rule)),
  );
  if (!takesPlugins || !wantsPlugin) return null;
  return (
    <Button size="small" icon={Plug} onClick={showLibraries}>
      Plugin libraries…
    </Button>
  );
}

export function OperatorSection({ model, node }: NodeProps) {
  const declarable = useDeclarable({ model, node });
  const key = operatorKey(model.graph.nodes[node]!);
  const draft = useDrafts((state) => state.drafts.get(key));
  const { installation, takesPlugins } = usePluginHost();
  if (!declarable) return null;
  const { view, found, isUsers, facts } = declarable;

  // An edit keeps the fields that the form does not show, but a shipped description would no longer be true.
  const { op, domain, defaults, description } = found?.declaration ?? { op: view.op, domain: view.domain };
  const operator = { op, domain, defaults, description: isUsers ? description : undefined };
  return (
    <Section title="Declared outputs" aside={found && <Badge>{ORIGIN_LABELS[found.origin]}</Badge>}>
      <Stack gap={10} id={SECTION_ID} className={styles.section}>
        <p className="muted">
          {found
            ? 'These let the nodes after it be checked. They do not make the operator itself supported.'
            : `Say what ${view.op} gives out, and the nodes after it can be checked.`}
        </p>
        {found && !draft ? (
          <>
            <Summary model={model} node={node} declaration={found.declaration} />
            <Row gap={6}>
              <Button
                size="small"
                icon={Pencil}
                onClick={() => setDraft(key, draftOf(found.declaration.outputs))}
              >
                Edit
              </Button>
              <Button
                size="small"
                icon={FileCode}
                onClick={() => generateProject(found.declaration).catch(showError)}
              >
                Generate a plugin…
              </Button>
              <Spacer />
              {found.origin === 'own' && (
                <IconButton
                  size="small"
                  icon={Trash2}
                  label="Remove the declaration"
                  onClick={() => forgetDeclaration(found.declaration).catch(showError)}
                />
              )}
            </Row>
            {!takesPlugins && (
              <p className="caption">Plugins need TensorRT 10 or 11{installation && ', not TensorRT-RTX'}.</p>
            )}
          </>
        ) : (
          <DeclarationForm
            key={key}
            model={model}
            node={node}
            facts={facts}
            operator={operator}
            draft={draft ?? firstDraft(model.graph, view)}
            canCancel={draft !== undefined}
            onChange={(changed) => setDraft(key, changed)}
          />
        )}
      </Stack>
    </Section>
  );
}

function Summary({ model, node, declaration }: NodeProps & { readonly declaration: Declaration }) {
  const previews = useCall('customOps.preview', { revision: model.revision, node, declaration }).value;
  const undeclared = model.graph.nodes[node]!.outputs.slice(declaration.outputs.length).some((id) => id >= 0);
  return (
    <ul aria-label="Declared outputs" className={styles.summary}>
      {declaration.outputs.map((output, position) => (
        <li key={position}>
          <OutputText output={output} />
          {previews?.[position] && <Preview preview={previews[position]} />}
        </li>
      ))}
      {undeclared && <li className={styles.fault}>This node has more outputs than are declared.</li>}
    </ul>
  );
}
