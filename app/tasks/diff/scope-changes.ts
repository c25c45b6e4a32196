/** The changes outside the nodes: versions, functions, inputs, outputs and unread weights. */
import type { ModelMatch } from '../../model/match/match-models.ts';
import { UNPAIRED, uniquePairs } from '../../model/match/pairing.ts';
import { tensorText } from '../../model/onnx/attribute-text.ts';
import { isStandardDomain } from '../../model/onnx/attributes.ts';
import { isGraph, type ScopeEntry, type TensorEntry } from '../../model/onnx/model-index.ts';
import type { Model, ValueType } from '../../model/onnx/model.ts';
import { typeText } from '../../model/onnx/value-text.ts';
import type { ChangeKind, Detail, ModelChange } from './contract.ts';
import type { NodeComparer } from './node-comparer.ts';

function change(
  kind: ChangeKind,
  subject: ModelChange['subject'],
  name: string,
  scope: readonly string[],
  details: readonly Detail[],
): ModelChange[] {
  if (kind === 'changed' && !details.length) return [];
  return [{ kind, subject, name, op: '', scope, before: null, after: null, near: null, details }];
}

export async function scopeChanges(match: ModelMatch, comparer: NodeComparer): Promise<ModelChange[]> {
  const [{ index: first }, { index: second }] = match.sides;
  const [a, b] = [first.model, second.model];
  const versions = opsetDetails(a, b);
  if (a.irVersion !== b.irVersion)
    versions.push({
      aspect: 'version',
      text: `The IR version changed from ${a.irVersion} to ${b.irVersion}.`,
    });
  const groups = [change('changed', 'model', '', [], versions)];
  for (const from of first.scopes) {
    const to = second.scopes[match.scopes.forward[from.id]!];
    if (!isGraph(from.source)) {
      const details =
        to && !isGraph(to.source)
          ? [
              ...opsetDetails(from.source, to.source),
              ...(await comparer.compareAttributes(
                from.source.attributeDefaults,
                to.source.attributeDefaults,
              )),
            ]
          : [];
      groups.push(change(to ? 'changed' : 'removed', 'function', from.source.name, [], details));
    }
    if (!to) continue;
    groups.push(await endChanges(match, comparer, from, to, 'input'));
    groups.push(await endChanges(match, comparer, from, to, 'output'));
    groups.push(await unreadWeights(match, comparer, from, to));
  }
  for (const { id, kind, source } of second.scopes) {
    if (kind === 'function' && match.scopes.backward[id] === UNPAIRED)
      groups.push(change('added', 'function', source.name, [], []));
  }
  return groups.flat();
}

function opsetDetails(before: Pick<Model, 'opsets'>, after: Pick<Model, 'opsets'>): Detail[] {
  const [old, now] = [before, after].map(
    ({ opsets }) =>
      new Map(opsets.map(({ domain, version }) => [isStandardDomain(domain) ? 'ONNX' : domain, version])),
  );
  return [...new Set([...old!.keys(), ...now!.keys()])].flatMap((domain): Detail[] => {
    const [from, to] = [old!.get(domain), now!.get(domain)];
    if (from === to) return [];
    const what =
      from === undefined
        ? `is new, in version ${to}`
        : to === undefined
          ? 'is gone'
          : `changed from ${from} to ${to}`;
    return [{ aspect: 'version', text: `The opset of ${domain} ${what}.` }];
  });
}

async function endChanges(
  match: ModelMatch,
  comparer: NodeComparer,
  from: ScopeEntry,
  to: ScopeEntry,
  subject: 'input' | 'output',
): Promise<ModelChange[]> {
  const [old, now] = [from, to].map((scope, side) => {
    const { source } = scope;
    return scope[`${subject}s`].map((id, at) => {
      const { name, declaredType } = match.sides[side]!.index.tensors[id]!;
      const type = subject === 'output' && isGraph(source) ? source.outputs[at]!.type : declaredType;
      return { id, name, type: type ?? undefined };
    });
  });
  const partners = new Map(
    subject === 'output'
      ? match.outputs.get(from.id)
      : from.inputs.map((id, at) => [at, to.inputs.indexOf(match.tensors.forward[id]!)]),
  );
  const described = (type: ValueType | undefined): Detail[] =>
    type ? [{ aspect: 'interface', text: `It is ${typeText(type)}.` }] : [];
  const changes: ModelChange[] = [];
  for (const [at, before] of old!.entries()) {
    const place = partners.get(at) ?? UNPAIRED;
    const after = now![place];
    if (!after) {
      changes.push(...change('removed', subject, before.name, from.path, described(before.type)));
      continue;
    }
    // Only the main graph's names and types are seen from outside. A body's follow from its nodes.
    const [oldType, newType] = [typeText(before.type), typeText(after.type)];
    const texts = [
      from.kind === 'main' && before.name !== after.name && `It is now called ${after.name}.`,
      from.kind === 'main' && oldType !== newType && `It changed from ${oldType} to ${newType}.`,
      at !== place && old!.length === now!.length && `It moved from position ${at} to ${place}.`,
    ].filter((text) => text !== false);
    const source = subject === 'output' && (await comparer.compareSources(before.id, after.id, 'It'));
    const details = [
      ...texts.map((text): Detail => ({ aspect: 'interface', text })),
      ...(source ? [source] : []),
    ];
    changes.push(...change('changed', subject, before.name, from.path, details));
  }
  const taken = new Set(partners.values());
  const added = now!.filter((_, at) => !taken.has(at));
  return [
    ...changes,
    ...added.flatMap(({ name, type }) => change('added', subject, name, to.path, described(type))),
  ];
}

async function unreadWeights(
  { sides }: ModelMatch,
  comparer: NodeComparer,
  from: ScopeEntry,
  to: ScopeEntry,
): Promise<ModelChange[]> {
  const [old, now] = [from, to].map(({ tensorsByName }, side) =>
    Array.from(tensorsByName.values(), (id) => sides[side]!.index.tensors[id]!).filter(
      ({ initializer, readers, isOutput }) => initializer && !readers.length && !isOutput,
    ),
  ) as [TensorEntry[], TensorEntry[]];
  const changes: ModelChange[] = [];
  for (const [before, after] of uniquePairs(old, now, ({ name }) => name)) {
    const text = await comparer.compareConstants(before.id, after.id);
    if (text)
      changes.push(
        ...change('changed', 'weight', before.name, from.path, [{ aspect: 'weight', text: `It ${text}.` }]),
      );
  }
  const alone = (kind: ChangeKind, weights: TensorEntry[], own: ScopeEntry, other: ScopeEntry) =>
    weights
      .filter(({ name }) => !other.tensorsByName.has(name))
      .flatMap(({ name, initializer }) =>
        change(kind, 'weight', name, own.path, [
          { aspect: 'weight', text: `It is ${tensorText(initializer!)}, and no node reads it.` },
        ]),
      );
  return [...changes, ...alone('removed', old, from, to), ...alone('added', now, to, from)];
}
