/** Why the parser found or made no plugin for a node, when something that is loaded comes close. */
import { stringAttribute } from '../../../model/onnx/attributes.ts';
import type { Node } from '../../../model/onnx/model.ts';
import type { Release } from '../installations/installation.ts';
import { allCreators, type PluginCreator, type Plugins } from './plugins.ts';
import { roiPluginNode } from './roi-nodes.ts';

export interface LookupHint {
  readonly miss: 'fields' | 'version' | 'namespace' | 'spelling' | 'library';
  readonly explanation: string;
  readonly advice: string;
}

const looseName = (name: string) => name.toLowerCase().replace(/[_-]/g, '').replace(/trt$/, '');
const quoted = (values: readonly string[]) => [...new Set(values)].map((value) => `"${value}"`).join(' or ');

/** For a node that the parser refused as an unknown operator, or whose plugin it could not create. */
export function explainPluginLookup(node: Node, plugins: Plugins): LookupHint | null {
  return nearMiss(node, allCreators(plugins)) ?? failedLibraries(plugins);
}

function nearMiss(node: Node, creators: readonly PluginCreator[]): LookupHint | null {
  const version = stringAttribute(node, 'plugin_version') ?? '1';
  const namespace = stringAttribute(node, 'plugin_namespace') ?? '';
  const named = creators.filter((creator) => creator.name === node.op);
  const inNamespace = named.filter((creator) => creator.namespace === namespace);
  const exact = inNamespace.find((creator) => creator.version === version);
  if (exact) return missingFields(node, exact);
  if (inNamespace.length > 0) {
    const versions = quoted(inNamespace.map((creator) => creator.version));
    return {
      miss: 'version',
      explanation: `A plugin ${node.op} is loaded, but as version ${versions}, and the node asks for "${version}".`,
      advice: `Give the node the string attribute plugin_version = ${versions}.`,
    };
  }
  if (named.length > 0) {
    const best = named.find((creator) => creator.version === version) ?? named[0]!;
    const place = (name: string) => (name ? `in the namespace "${name}"` : 'in no namespace');
    const also = best.version === version ? '' : `, and plugin_version = "${best.version}"`;
    return {
      miss: 'namespace',
      explanation: `A plugin ${node.op} is loaded, but ${place(best.namespace)}, and the node looks for it ${place(namespace)}.`,
      advice: `Give the node the string attribute plugin_namespace = "${best.namespace}"${also}.`,
    };
  }
  const alike = creators.filter((creator) => looseName(creator.name) === looseName(node.op));
  // NVIDIA's ROIAlign_TRT is no misspelling of ONNX's RoiAlign, which the parser maps to it by itself.
  if (alike.length === 0 || node.op === 'RoiAlign') return null;
  const names = quoted(alike.map((creator) => creator.name));
  return {
    miss: 'spelling',
    explanation: `A plugin named ${names} is loaded, but the name must equal "${node.op}" exactly, letter case included.`,
    advice: `If it is the same operator, export the node as ${names}.`,
  };
}

function missingFields(node: Node, creator: PluginCreator): LookupHint | null {
  const fields = creator.fields.map((field) => field.name);
  const given = node.attributes.map((attribute) => attribute.name);
  const lacking = fields.filter((name) => !given.includes(name));
  if (lacking.length === 0) return null;
  const unread = given.filter((name) => !fields.includes(name) && !/^(tensorrt_)?plugin_/.test(name));
  const ignored = unread.length > 0 ? ` It has no field for the node's ${unread.join(', ')}.` : '';
  return {
    miss: 'fields',
    explanation: `The plugin ${node.op} was found, but the node lacks its ${lacking.length === 1 ? 'field' : 'fields'} ${lacking.join(', ')}.${ignored}`,
    advice:
      'Export the node with an attribute for each field that the plugin needs, spelled as the plugin spells it.',
  };
}

function failedLibraries({ libraries }: Plugins): LookupHint | null {
  const faults = libraries.flatMap((library) => library.fault ?? []);
  if (faults.length === 0) return null;
  return {
    miss: 'library',
    explanation: faults.map((fault) => fault.explanation).join(' '),
    advice: [...new Set(faults.map((fault) => fault.advice))].join(' '),
  };
}

/** The advice for a node that the shipped RoI plugins serve, and null for any other. */
export function shippedPluginAdvice(node: Node, release: Release): string | null {
  if (!roiPluginNode(node, 0)) return null;
  const where = release.product === 'tensorrt' ? '' : 'For TensorRT 10 and 11, ';
  return `${where}trtscope ships a CUDA plugin for this operator: "trtscope plugin roi" compiles it, and --dynamicPlugins loads it.`;
}
