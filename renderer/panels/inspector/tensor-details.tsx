import type { TensorId } from '../../../app/model/onnx/model-index.ts';
import type { CheckResult } from '../../../app/tasks/check/result/contract.ts';
import { tensorrtType } from '../../../app/tasks/check/result/result.ts';
import { Callout } from '../../components/callout.tsx';
import { Properties, Row, Section } from '../../components/layout.tsx';
import { contributions } from '../../features/registry.ts';
import { Slot } from '../../features/slot.tsx';
import { shownStatus, useCheck } from '../../stores/check.ts';
import type { ModelView } from '../../stores/model-view.ts';
import { typeText, useShapes } from '../../stores/shapes.ts';
import { formatShape } from '../../text/format.ts';
import { tensorKind } from '../tensor-kind.ts';
import { Findings } from './findings.tsx';
import { NodeLinks } from './node-links.tsx';
import { Subject } from './subject.tsx';
import { TensorValues } from './tensor-values.tsx';
import { OurType, TheirType } from './type-lines.tsx';

export function TensorDetails({ model, tensor }: { readonly model: ModelView; readonly tensor: TensorId }) {
  const result = useCheck((check) => check.result);
  const table = useShapes((shapes) => shapes.table);
  const view = model.graph.tensors[tensor]!;
  const producer = model.producers[tensor]!;
  const ours = typeText(model.graph, table, tensor);
  const declaredShape = view.shape && formatShape(view.shape);
  const theirs = result && tensorrtType(result, tensor);
  const rename = result?.renames.find((candidate) => candidate.tensor === tensor);
  const isAbout = ({ tensors }: { tensors: readonly TensorId[] }) => tensors.includes(tensor);

  return (
    <>
      <Subject title={tensorKind(model.graph, tensor)} name={view.name}>
        <Row wrap gap={6}>
          <Slot parts={contributions('tensorActions')} props={{ model, tensor }} />
        </Row>
      </Subject>
      <Findings
        model={model}
        blockers={result?.blockers.filter(isAbout) ?? []}
        warnings={result?.warnings.filter(isAbout) ?? []}
      />
      <Section title="Type and shape">
        <Properties
          rows={[
            ['ONNX', <OurType key="ours" model={model} tensor={tensor} linked />],
            [
              'TensorRT',
              theirs ? (
                <TheirType key="theirs" type={theirs} />
              ) : (
                <span key="theirs" className="muted">
                  {whyNoTensor(model, result, tensor)}
                </span>
              ),
            ],
            [
              'In the file',
              declaredShape && declaredShape !== ours.shape && <code key="file">{declaredShape}</code>,
            ],
            ['Inside', model.graph.scopes[view.scope ?? 0]!.path.join(' › ')],
          ]}
        />
        {rename && (
          <Callout
            tone="info"
            title={
              <>
                TensorRT calls this input <code>{rename.name}</code>
              </>
            }
          >
            {rename.explanation}
          </Callout>
        )}
      </Section>
      <Slot parts={contributions('tensorSections')} props={{ model, tensor }} />
      {view.constant && <TensorValues model={model} tensor={tensor} />}
      <NodeLinks model={model} title="Written by" nodes={producer < 0 ? [] : [producer]} />
      <NodeLinks model={model} title="Read by" nodes={model.readersOf(tensor)} />
    </>
  );
}

function whyNoTensor(model: ModelView, result: CheckResult | null, tensor: TensorId): string {
  const producer = model.producers[tensor]!;
  if (model.graph.tensors[tensor]!.constant) return 'Kept as weights, not as a tensor';
  if (!result || result.progress?.stage === 'parse') return 'No answer yet';
  if (!result.tensorrt) return 'There is no TensorRT to ask';
  const status = producer < 0 ? null : shownStatus(result, producer);
  if (status === 'unsupported') return 'None: its node was refused';
  return status === 'unchecked' ? 'None: its node is unchecked' : 'The parser gave no tensor for it';
}
