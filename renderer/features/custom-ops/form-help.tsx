import type { NodeId } from '../../../app/model/onnx/model-index.ts';
import { formatExpr } from '../../../app/model/shapes/expr/format.ts';
import type { OperatorFacts } from '../../../app/tasks/plugins/contract.ts';
import { Disclosure } from '../../components/layout.tsx';
import type { ModelView } from '../../stores/model-view.ts';
import { inferredType, useShapes } from '../../stores/shapes.ts';
import styles from './custom-ops.module.css';

interface VocabularyProps {
  readonly model: ModelView;
  readonly node: NodeId;
  readonly facts: OperatorFacts;
  readonly onPick: (text: string) => void;
}

/** The node's input axes and attributes. A click types one into the shape. */
export function Vocabulary({ model, node, facts, onPick }: VocabularyProps) {
  const table = useShapes((state) => state.table);
  const chip = (text: string, label: string) => (
    <button
      key={text}
      type="button"
      className={styles.chip}
      title={`Insert ${text}`}
      aria-label={`${label}: insert ${text}`}
      onClick={() => onPick(text)}
    >
      {label}
    </button>
  );
  const inputs = model.graph.nodes[node]!.inputs.map((tensor, input) => {
    if (tensor < 0) return null;
    const shape = inferredType(table, tensor)?.shape;
    return (
      <div key={input}>
        <dt title={model.graph.tensors[tensor]!.name}>in{input}</dt>
        <dd>
          {shape?.map((size, axis) => chip(`in${input}[${axis}]`, formatExpr(size)))}
          {!shape?.length && <span className="muted">{shape ? 'a scalar' : 'shape not known'}</span>}
        </dd>
      </div>
    );
  });
  return (
    <dl className={styles.vocabulary}>
      {inputs}
      {facts.attributes.length > 0 && (
        <div>
          <dt>attr</dt>
          <dd>
            {facts.attributes.map(({ name, text, isList }) =>
              chip(`attr.${name}${isList ? '[0]' : ''}`, `${name} = ${text}`),
            )}
          </dd>
        </div>
      )}
    </dl>
  );
}

const LANGUAGE = [
  ['in0[1]  in0[-1]', 'An axis of an input'],
  ['in0  in0[:-1]', 'All of its axes, or a run of them'],
  ['attr.k  attr.stride[0]', 'An integer attribute'],
  ['+ - * == < min(a, b) max(a, b) floor_div(a, b) ceil_div(a, b)', "IExprBuilder's operations"],
  ['size(1, typical, largest)', 'A size that the data decides. Output 1, an integer scalar, holds it'],
] as const;

export function LanguageHelp() {
  return (
    <Disclosure title="What a shape can say">
      <dl className={styles.language}>
        {LANGUAGE.map(([code, meaning]) => (
          <div key={code}>
            <dt>
              <code>{code}</code>
            </dt>
            <dd className="muted">{meaning}</dd>
          </div>
        ))}
      </dl>
    </Disclosure>
  );
}
