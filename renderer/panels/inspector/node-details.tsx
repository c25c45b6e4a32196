import { CircleCheck } from 'lucide-react';
import type { NodeId, ScopeId } from '../../../app/model/onnx/model-index.ts';
import type { NodeDetails as Details, SourceFrame } from '../../../app/session/api/view.ts';
import type { UncheckedReason } from '../../../app/tasks/check/result/contract.ts';
import { blockersOfNode, uncheckedReason } from '../../../app/tasks/check/result/result.ts';
import { LinkButton } from '../../components/button.tsx';
import { Callout } from '../../components/callout.tsx';
import { CodeBlock } from '../../components/code.tsx';
import { Disclosure, Properties, Row, Section } from '../../components/layout.tsx';
import { Badge, StatusBadge } from '../../components/status.tsx';
import { contributions } from '../../features/registry.ts';
import { Slot } from '../../features/slot.tsx';
import { useCall } from '../../host/use-call.ts';
import { shownStatus, useCheck } from '../../stores/check.ts';
import { nodeName, type ModelView } from '../../stores/model-view.ts';
import { selectNode } from '../../stores/selection.ts';
import { formatCount } from '../../text/format.ts';
import { Name } from '../node-list.tsx';
import { Findings } from './findings.tsx';
import styles from './inspector.module.css';
import { NodeLinks } from './node-links.tsx';
import { Subject } from './subject.tsx';
import { TensorList } from './tensor-list.tsx';

export function NodeDetails({ model, node }: { readonly model: ModelView; readonly node: NodeId }) {
  const result = useCheck((check) => check.result);
  const { value: details, failure } = useCall('view.node', { revision: model.revision, node });
  const { op, domain, scope = 0, inputs, outputs, captures = [], callee } = model.graph.nodes[node]!;
  const { path, owner } = model.graph.scopes[scope]!;
  const status = shownStatus(result, node);
  const reason = result && status === 'unchecked' ? uncheckedReason(result, node) : null;
  const blockers = result ? blockersOfNode(result, node) : [];
  const inside = blockers.filter(({ owners }) => owners.includes(node));
  const place = path.join(' › ');
  const badge =
    status === 'supported' && result?.build.outcome !== 'builds' ? (
      <Badge icon={CircleCheck} title="The parser imported this node. No engine has been built with it yet.">
        Parses
      </Badge>
    ) : (
      <StatusBadge status={status} />
    );

  return (
    <>
      <Subject title={op} badge={badge} name={nodeName(model.graph, node)}>
        {(domain || place || callee !== undefined) && (
          <Properties
            rows={[
              ['Domain', domain],
              [
                'Inside',
                owner === null ? (
                  place
                ) : (
                  <LinkButton key="owner" onClick={() => selectNode(owner)}>
                    {place}
                  </LinkButton>
                ),
              ],
              ['Function', callee !== undefined && <ScopeLink key="callee" model={model} scope={callee} />],
            ]}
          />
        )}
        <Row wrap gap={6}>
          <Slot parts={contributions('nodeActions')} props={{ model, node }} />
        </Row>
      </Subject>
      {reason && <Unchecked model={model} reason={reason} />}
      <NodeLinks
        model={model}
        title="Refused inside it"
        nodes={[...new Set(inside.flatMap((blocker) => blocker.node ?? []))]}
      />
      <Findings
        model={model}
        blockers={blockers.filter((blocker) => blocker.node === null || !inside.includes(blocker))}
        warnings={result?.warnings.filter(({ nodes }) => nodes.includes(node)) ?? []}
      />
      <Slot parts={contributions('nodeRemedies')} props={{ model, node }} />
      {details && details.source.length > 0 && <Source frames={details.source} />}
      <TensorList model={model} title="Outputs" tensors={outputs} />
      <TensorList model={model} title="Inputs" tensors={inputs} />
      <TensorList model={model} title="Read by its bodies" tensors={captures} />
      {details && <Attributes model={model} details={details} />}
      {failure && (
        <Section title="Attributes">
          <Callout tone="error">{failure.message}</Callout>
        </Section>
      )}
      <Slot parts={contributions('nodeSections')} props={{ model, node }} />
    </>
  );
}

function Unchecked({ model, reason: { text, node } }: { model: ModelView; reason: UncheckedReason }) {
  return (
    <div className={styles.finding}>
      <Callout tone="warning" title="TensorRT gave no answer for this node">
        <p>{text}</p>
        {node !== null && (
          <LinkButton onClick={() => selectNode(node)}>Go to {nodeName(model.graph, node)}</LinkButton>
        )}
      </Callout>
    </div>
  );
}

function ScopeLink({ model, scope }: { model: ModelView; scope: ScopeId }) {
  const { firstNode, nodeCount } = model.graph.scopes[scope]!;
  if (nodeCount === 0) return 'No nodes';
  return (
    <LinkButton onClick={() => selectNode(firstNode)}>Open its {formatCount(nodeCount, 'node')}</LinkButton>
  );
}

function Attributes({
  model,
  details: { attributes, doc, metadata, source },
}: {
  model: ModelView;
  details: Details;
}) {
  // Older exporters keep the stack trace in the doc string.
  const description = source.length === 0 && doc;
  return (
    <>
      {attributes.length > 0 && (
        <Section title="Attributes" aside={attributes.length}>
          <Properties
            rows={attributes.map(({ name, type, text, body }) => [
              name,
              body === undefined ? (
                <code key={name} title={type}>
                  {text}
                </code>
              ) : (
                <ScopeLink key={name} model={model} scope={body} />
              ),
            ])}
          />
        </Section>
      )}
      {(description || metadata.length > 0) && (
        <Section title="From the exporter">
          {description && <CodeBlock label="the description">{description}</CodeBlock>}
          {metadata.map(({ key, value }, index) => (
            <Disclosure key={index} title={key}>
              <CodeBlock label={key}>{value}</CodeBlock>
            </Disclosure>
          ))}
        </Section>
      )}
    </>
  );
}

function Source({ frames: [innermost, ...callers] }: { readonly frames: readonly SourceFrame[] }) {
  return (
    <Section title="The line that was exported">
      <Frame frame={innermost!} />
      {callers.length > 0 && (
        <Disclosure title={formatCount(callers.length, 'caller')}>
          {callers.map((frame, index) => (
            <Frame key={index} frame={frame} />
          ))}
        </Disclosure>
      )}
    </Section>
  );
}

function Frame({ frame }: { readonly frame: SourceFrame }) {
  return (
    <div className={styles.frame}>
      <code className="muted">
        <Name>{`${frame.file}:${frame.line}${frame.function && ` in ${frame.function}`}`}</Name>
      </code>
      {frame.code && <CodeBlock label="the line">{frame.code}</CodeBlock>}
    </div>
  );
}
