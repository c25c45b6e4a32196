/** Operators that the parser has no way to import. "Plugin not found" stands for four different things. */
import { isStandardDomain, stringAttribute } from '../../../model/onnx/attributes.ts';
import { quote, type Evidence } from './evidence.ts';
import type { Rule } from './rule.ts';
import { STANDARD_OPERATORS } from './standard-operators.ts';

const NOT_FOUND = /Plugin not found|Op type \S+ is not supported|getPluginCreator could not find/;
const ONNX_RUNTIME_DOMAIN = /^com\.microsoft|^com\.ms\.internal|^ai\.onnx\.contrib$/;
/** ONNX Runtime's optimiser writes these into the standard domain. */
const ONNX_RUNTIME_OPERATOR = /^(SimplifiedLayerNormalization|MemcpyFromHost|MemcpyToHost)$/;
const EXPORTER_DOMAIN = /^(org\.pytorch|pkg\.torch|pkg\.onnxscript|aten$|prim$|ai\.onnx\.converters\.)/;

const LOAD_PLUGIN =
  'Load the plugin library that implements it (--staticPlugins), or export the step as standard operators.';
const DECLARE = 'Declare its outputs (--ops) to have the nodes after it checked.';

const SUPPRESS_OUTSIDE =
  'Cut the model before it ("trtscope cut") and suppress the boxes in your own code, or use TensorRT 10 or 11.';

const REMEDIES: readonly [RegExp, string][] = [
  [
    /^Col2Im$/,
    'Write it as a ConvTranspose. A fold whose patches do not overlap is just a Reshape and a Transpose.',
  ],
  [/^(DeformConv|MaxRoiPool)$/, 'Write it with supported operators, or use TensorRT 10 or 11 with a plugin.'],
  [/Sequence/, 'TensorRT has no lists of tensors. Export with one stacked tensor in place of the list.'],
  [/^Optional/, 'TensorRT has no optional values. Export one model for each case, with plain tensors.'],
  [
    /^(String|Regex|TfIdf|ImageDecoder)/,
    'Do the text or image decoding outside the engine, and cut the model after it ("trtscope cut").',
  ],
  [
    /Loss$|^(Adam|Adagrad|Momentum|Gradient)$/,
    'This is a training step. Export the model for inference, without the loss and the optimiser.',
  ],
  [
    /^Bit(Shift|wise)/,
    'On bool tensors use And, Or, Xor and Not. A shift is a multiplication or a division by a power of two.',
  ],
  [
    /^(Unique|Compress)$/,
    "Its output's size depends on the data. Keep a fixed size and mask with Where, or do this step outside the engine.",
  ],
  [
    /^(DFT|MelWeightMatrix)$/,
    'At a fixed length this is a constant matrix: store it, and multiply with MatMul or Conv.',
  ],
  [/^(Bernoulli|Multinomial)$/, 'Sample outside the engine, or compare against RandomUniform.'],
  [/^MaxUnpool$/, 'Scatter the values into a flat tensor of zeros with ScatterElements, and reshape it.'],
  [/^AffineGrid$/, 'At a fixed size, multiply a stored base grid by theta with MatMul.'],
  [
    /^(Swish|SwiGLU|CenterCropPad)$/,
    'It is a short formula of supported operators. Export at an older opset.',
  ],
];

function remedyFor({ op, node }: Evidence): string | undefined {
  if (node.domain === 'ai.onnx.ml') {
    return 'TensorRT runs neural networks only. Run this step in ONNX Runtime, or convert it to tensor operators with Hummingbird.';
  }
  return REMEDIES.find(([pattern]) => pattern.test(op))?.[1];
}

function isStandard({ op, node }: Evidence): boolean {
  return isStandardDomain(node.domain)
    ? STANDARD_OPERATORS.has(op)
    : /^ai\.onnx\.(ml|preview|training)/.test(node.domain);
}

function fullName({ op, node }: Evidence): string {
  return isStandardDomain(node.domain) ? op : `${op} (domain ${quote(node.domain)})`;
}

export const operatorRules: Rule[] = [
  {
    id: 'not-on-dla',
    stage: 'parse',
    title: 'Not supported on the DLA',
    summary: 'The parser was asked to refuse what a Deep Learning Accelerator cannot run.',
    advice: 'Leave these nodes to the GPU: check without --reportCapabilityDLA, and build with GPU fallback.',
    explain: (e) =>
      e.says(/DLA validation failed/) && {
        explanation: e.isRtx
          ? 'TensorRT-RTX has no DLA, so it refuses every node when it is asked about one.'
          : `A DLA cannot run this ${e.op} with these types, shapes and attributes.`,
      },
  },
  {
    id: 'refused-operator',
    stage: 'parse',
    title: 'Operator that TensorRT always refuses',
    summary:
      'The parser knows the operator and refuses it whatever its inputs. Its whole message is "false".',
    advice:
      'Express the step with other operators and export again, or cut the model before it ("trtscope cut").',
    explain: (e) =>
      e.says(/^false$/) && {
        explanation: `${e.library} knows ${e.op} and always refuses it, whatever its inputs and attributes.`,
        advice: remedyFor(e),
      },
  },
  {
    id: 'plugin-mismatch',
    stage: 'parse',
    title: 'A loaded plugin does not match',
    summary:
      'Plugin libraries are loaded, but none of their creators fits the name, version and namespace of the node.',
    advice: 'Compare the node with the creators that "trtscope plugin" lists.',
    explain: (e) =>
      (e.says(NOT_FOUND) ?? e.says(/Could not create the plugin/)) &&
      e.surroundings.explainPluginLookup(e.node),
  },
  {
    id: 'unimplemented-operator',
    stage: 'parse',
    title: 'Standard operator that this release lacks',
    summary:
      'The operator is part of ONNX, and this release of TensorRT has no importer for it. The parser then looks for a plugin of that name; none exists to be installed.',
    advice:
      'Export at an older opset, so that the exporter spells it out in simpler operators, or try a newer TensorRT.',
    explain(e) {
      if (!e.says(NOT_FOUND) || !isStandard(e)) return null;
      return {
        explanation: `${e.op} is a standard ONNX operator that ${e.library} does not implement. The parser speaks of a plugin only because it looks for one last.`,
        advice: remedyFor(e),
      };
    },
  },
  {
    id: 'onnxruntime-operator',
    stage: 'parse',
    title: "ONNX Runtime's own operator",
    summary:
      "The operator is one of ONNX Runtime's own, written by its graph optimiser or its model builder. It is not part of ONNX.",
    advice: 'Use the model as it was before ONNX Runtime optimised it; TensorRT does its own fusing.',
    explain(e) {
      const belongs = ONNX_RUNTIME_DOMAIN.test(e.node.domain) || ONNX_RUNTIME_OPERATOR.test(e.op);
      if (!belongs || !e.says(NOT_FOUND)) return null;
      return {
        explanation: `${fullName(e)} is ONNX Runtime's own operator, not part of ONNX, and ${e.library} has no importer for it.`,
      };
    },
  },
  {
    id: 'exporter-fallback',
    stage: 'parse',
    title: 'Left untranslated by the exporter',
    summary:
      "The exporter had no ONNX form for a call and wrote the framework's own operator into the file. Only that framework can run it.",
    advice:
      'Export again with a newer exporter and opset, and without a fallback such as ONNX_ATEN_FALLBACK. If the export then fails, rewrite that call or register a translation for it.',
    explain(e) {
      const fromTensorFlow =
        e.facts.index.model.producerName === 'tf2onnx' &&
        isStandardDomain(e.node.domain) &&
        !e.op.endsWith('_TRT');
      const fromPyTorch =
        EXPORTER_DOMAIN.test(e.node.domain) || /^(ATen|PythonOp)$|^(aten|prim)(::|_)/.test(e.op);
      if (!e.says(NOT_FOUND) || !(fromPyTorch || fromTensorFlow)) return null;
      const call = stringAttribute(e.node, 'operator') ?? stringAttribute(e.node, 'func_name') ?? e.op;
      return {
        explanation: `The exporter could not translate ${quote(call)} to ONNX and left it in the file as ${fullName(e)}.`,
      };
    },
  },
  {
    id: 'unknown-operator',
    stage: 'parse',
    title: 'Custom operator',
    summary: 'The operator is not part of ONNX, and no plugin of its name is registered.',
    advice: `${LOAD_PLUGIN} ${DECLARE}`,
    explain(e) {
      if (!e.says(NOT_FOUND)) return null;
      const nvidia = e.op.endsWith('_TRT');
      const kind = nvidia ? "the name of one of NVIDIA's TensorRT plugins" : 'a custom operator';
      const declare = e.surroundings.isDeclared(e.node) ? '' : ` ${DECLARE}`;
      if (!e.isRtx)
        return {
          explanation: `${fullName(e)} is ${kind}, and no plugin of that name, version and namespace is registered.`,
          advice: LOAD_PLUGIN + declare,
        };
      // The standard operator for suppression is refused here too.
      const remedy = /NMS/.test(e.op)
        ? `${SUPPRESS_OUTSIDE} Exporting it as NonMaxSuppression does not help by itself, since TensorRT-RTX cannot build that either.`
        : `Export the step as standard operators, or use TensorRT 10 or 11${nvidia ? '' : ' with its plugin library'}.`;
      return {
        explanation: `${fullName(e)} is ${kind}. It needs a plugin, and TensorRT-RTX takes none.`,
        advice: remedy + declare,
      };
    },
  },
  {
    id: 'data-dependent-shape',
    title: 'Output size depends on the data',
    summary:
      'NonZero and NonMaxSuppression give as many rows as they find. This TensorRT has no implementation of them.',
    advice: 'Keep a fixed size, or do the step outside the engine. TensorRT 10 and 11 implement both.',
    explain(e) {
      if (e.op === 'NonZero' && e.says(/plugin|no runners/i)) {
        return {
          explanation: `NonZero returns as many indices as ${e.name(e.input(0))} has true elements, and ${e.library} cannot run it. It usually comes from x[mask], torch.nonzero or a one-argument torch.where.`,
          advice:
            'Compute every row and choose with Where (torch.where(mask, a, b)). TensorRT 10 and 11 implement NonZero.',
        };
      }
      if (e.op !== 'NonMaxSuppression' || !e.says(/no runners|Could not find any implementation/))
        return null;
      return {
        explanation: `NonMaxSuppression parses, but the builder of ${e.library} has no kernel for it.`,
        advice: SUPPRESS_OUTSIDE,
      };
    },
  },
  {
    id: 'missing-plugin',
    stage: 'parse',
    title: "One of NVIDIA's plugins is missing",
    summary:
      'The parser imports the operator through a plugin of NVIDIA, and this installation does not hold that plugin.',
    advice:
      'Install a full TensorRT, with libnvinfer_plugin ("trtscope doctor" shows what is there), or export the step as simpler operators.',
    explain(e) {
      const found = e.says(/failed to load (\w+) plugin|(\w+) plugin (?:creator version \d+ )?was not found/);
      if (!found) return null;
      return {
        explanation: `${e.op} is imported through the ${found[1] ?? found[2]} plugin, which this installation of ${e.library} does not hold.`,
        advice: e.isRtx ? 'Export the step as simpler operators, or try another TensorRT.' : undefined,
      };
    },
  },
];
