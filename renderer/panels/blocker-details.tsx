import { FolderCheck } from 'lucide-react';
import type { Blocker, RawParserError } from '../../app/tasks/check/result/contract.ts';
import { isWorthQuoting } from '../../app/tasks/check/result/result.ts';
import { Button, LinkButton } from '../components/button.tsx';
import { Callout } from '../components/callout.tsx';
import { CodeBlock } from '../components/code.tsx';
import { Disclosure, Properties, Row, Stack } from '../components/layout.tsx';
import { contributions } from '../features/registry.ts';
import { Slot } from '../features/slot.tsx';
import { allowWeightsFolder } from '../files/open-model.ts';
import { useCheck } from '../stores/check.ts';
import { nodeName, type ModelView } from '../stores/model-view.ts';
import { select, selectNode } from '../stores/selection.ts';
import { showError } from '../stores/toasts.ts';
import { formatCount } from '../text/format.ts';

const FOUND_BY: Readonly<Record<Blocker['foundBy'], string>> = {
  reader: 'Reading the file, before TensorRT saw it',
  parser: 'The parser, on the whole model',
  probe: 'The parser, on this node alone',
  log: 'TensorRT’s log',
  bisection: 'Building smaller and smaller parts',
  crash: 'A crash of TensorRT',
};

interface BlockerProps {
  readonly model: ModelView;
  readonly blocker: Blocker;
}

export function Advice({ children }: { readonly children: string }) {
  return (
    children && (
      <div>
        <h4>What to do</h4>
        <p>{children}</p>
      </div>
    )
  );
}

export function AllowFolder({ folder }: { readonly folder: string }) {
  return (
    <Button
      size="small"
      icon={FolderCheck}
      title={`Read weights from ${folder}`}
      onClick={() => allowWeightsFolder(folder).catch(showError)}
    >
      Allow this folder
    </Button>
  );
}

/** What is wrong and what to do, in our words. */
export function BlockerAdvice({ model, blocker }: BlockerProps) {
  const title = useCheck(({ result }) => result?.causes[blocker.cause]?.title);
  const { explanation, advice, upstream, node, relatedNodes, modelIsWrong, folder } = blocker;
  const involved = node === null ? relatedNodes : [...new Set([node, ...relatedNodes])];
  return (
    <Stack gap={10}>
      <Callout tone="error" title={title}>
        {explanation}
      </Callout>
      {modelIsWrong && <p className="muted">The model breaks ONNX’s own rules here, whatever runs it.</p>}
      {upstream && (
        <div>
          <h4>The cause lies upstream</h4>
          <p>{upstream.text}</p>
          <LinkButton onClick={() => selectNode(upstream.node)}>
            Go to {nodeName(model.graph, upstream.node)}
          </LinkButton>
        </div>
      )}
      <Advice>{advice}</Advice>
      {relatedNodes.length > 0 && (
        <LinkButton onClick={() => select({ kind: 'group', title: title ?? blocker.rule, nodes: involved })}>
          Show the {formatCount(involved.length, 'node')} involved
        </LinkButton>
      )}
      <Row wrap gap={6}>
        {folder !== undefined && <AllowFolder folder={folder} />}
        <Slot parts={contributions('blockerActions')} props={{ model, blocker }} />
      </Row>
    </Stack>
  );
}

/** The library's own words, and how the blocker was found. */
export function BlockerEvidence({ blocker }: Pick<BlockerProps, 'blocker'>) {
  const { message, parserError, rule, stage, foundBy } = blocker;
  return (
    <Stack gap={6}>
      {isWorthQuoting(message) && (
        <>
          <h4>The {stage === 'build' ? 'builder' : 'parser'}’s own words</h4>
          <CodeBlock label="the message">{message}</CodeBlock>
        </>
      )}
      <Disclosure title={parserError ? 'All fields of the error' : 'How it was found'}>
        <Properties
          rows={[
            ['Rule', <code key="rule">{rule}</code>],
            ['Found by', FOUND_BY[foundBy]],
            ...(parserError ? errorFields(parserError) : []),
          ]}
        />
      </Disclosure>
    </Stack>
  );
}

/** Under the names of `IParserError`'s methods. */
function errorFields(error: RawParserError) {
  const fields = {
    code: `${error.codeName} (${error.code})`,
    desc: error.desc,
    file: error.file,
    line: error.line,
    func: error.func,
    node: error.node,
    nodeName: error.nodeName,
    nodeOperator: error.nodeOperator,
    localFunctionStack: error.localFunctionStack.join(' › '),
  };
  return Object.entries(fields).map(
    ([name, value]) => [name, <code key={name}>{value === '' ? '—' : value}</code>] as const,
  );
}
