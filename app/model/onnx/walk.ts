/** Visiting and replacing the parts of a model, in every scope. Parts that do not change keep their identity. */
import type { Attribute, Graph, LocalFunction, Model, Node, SparseTensor, Tensor } from './model.ts';

function mapSame<T>(items: readonly T[], change: (item: T) => T): readonly T[] {
  const changed = items.map(change);
  return changed.every((item, position) => item === items[position]) ? items : changed;
}

function update<T extends object>(target: T, changes: Partial<T>): T {
  const same = (Object.keys(changes) as (keyof T)[]).every((key) => changes[key] === target[key]);
  return same ? target : { ...target, ...changes };
}

export function holdsGraphs(attribute: Attribute): attribute is Attribute & { type: 'graph' | 'graphs' } {
  return attribute.type === 'graph' || attribute.type === 'graphs';
}

/** The graphs that a node holds itself: an If's branches, a Loop's body. */
export function bodiesOf(node: Node): Graph[] {
  return node.attributes.filter(holdsGraphs).flatMap(({ value }) => value);
}

/** Replaces a node's own bodies; `change` descends further if it wants to. */
export function mapBodies(node: Node, change: (body: Graph, attribute: string) => Graph): Node {
  if (!node.attributes.some(holdsGraphs)) return node;
  const attributes = mapSame(node.attributes, (attribute): Attribute => {
    const changeBody = (body: Graph) => change(body, attribute.name);
    if (attribute.type === 'graph') return update(attribute, { value: changeBody(attribute.value) });
    if (attribute.type === 'graphs')
      return update(attribute, { value: mapSame(attribute.value, changeBody) });
    return attribute;
  });
  return update(node, { attributes });
}

/** Replaces every graph and local function, inner ones first. */
export function mapScopes(
  model: Model,
  change: <Scope extends Graph | LocalFunction>(scope: Scope) => Scope,
): Model {
  const visit = <Scope extends Graph | LocalFunction>(scope: Scope): Scope => {
    const nodes = mapSame(scope.nodes, (node) => mapBodies(node, visit));
    return change(nodes === scope.nodes ? scope : { ...scope, nodes });
  };
  return update(model, { graph: visit(model.graph), functions: mapSame(model.functions, visit) });
}

/** Replaces every stored tensor: initializers, and the tensors in attributes. */
export function mapTensors(model: Model, change: (tensor: Tensor) => Tensor): Model {
  const sparse = (tensor: SparseTensor) =>
    update(tensor, { values: change(tensor.values), indices: change(tensor.indices) });
  const attribute = (from: Attribute): Attribute => {
    if (from.type === 'tensor') return update(from, { value: change(from.value) });
    if (from.type === 'tensors') return update(from, { value: mapSame(from.value, change) });
    if (from.type === 'sparseTensor') return update(from, { value: sparse(from.value) });
    if (from.type === 'sparseTensors') return update(from, { value: mapSame(from.value, sparse) });
    return from;
  };
  return mapScopes(model, (scope) => {
    const nodes = mapSame(scope.nodes, (node) =>
      node.attributes.length ? update(node, { attributes: mapSame(node.attributes, attribute) }) : node,
    );
    const own =
      'initializers' in scope
        ? {
            initializers: mapSame(scope.initializers, change),
            ...(scope.sparseInitializers && {
              sparseInitializers: mapSame(scope.sparseInitializers, sparse),
            }),
          }
        : { attributeDefaults: mapSame(scope.attributeDefaults, attribute) };
    return update(scope, { nodes, ...own } as object);
  });
}

/** In the order that `mapTensors` meets them. */
export function allTensors(model: Model): Tensor[] {
  const tensors: Tensor[] = [];
  const addSparse = ({ values, indices }: SparseTensor) => tensors.push(values, indices);
  const addStored = (attribute: Attribute) => {
    if (attribute.type === 'tensor') tensors.push(attribute.value);
    else if (attribute.type === 'tensors') attribute.value.forEach((tensor) => tensors.push(tensor));
    else if (attribute.type === 'sparseTensor') addSparse(attribute.value);
    else if (attribute.type === 'sparseTensors') attribute.value.forEach(addSparse);
  };
  const addBodies = (attribute: Attribute) => {
    if (attribute.type === 'graph') addScope(attribute.value);
    else if (attribute.type === 'graphs') attribute.value.forEach(addScope);
  };
  function addScope(scope: Graph | LocalFunction): void {
    scope.nodes.forEach(({ attributes }) => attributes.forEach(addBodies));
    scope.nodes.forEach(({ attributes }) => attributes.forEach(addStored));
    if ('initializers' in scope) {
      scope.initializers.forEach((tensor) => tensors.push(tensor));
      scope.sparseInitializers?.forEach(addSparse);
    } else scope.attributeDefaults.forEach(addStored);
  }
  addScope(model.graph);
  model.functions.forEach(addScope);
  return tensors;
}
