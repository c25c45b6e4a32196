/** Source code and TensorRT's headers that belong to different releases. */
import { isApiType, releasesWith } from './api-history.ts';
import { fixedRule, type LogRule } from './log-rule.ts';
import { explainMissingName } from './missing-member.ts';

/** An owner such as `nvinfer1::v_1_0::IPluginV3`, after whatever a compiler puts before it inside the quotes. */
const OWNER = String.raw`(?<owner>(?:nvinfer1|nvonnxparser)(?:::\w+){0,4})`;
const QUOTED_OWNER = String.raw`'[^'<\n]{0,120}?${OWNER}'`;
const NAME = String.raw`'(?<name>\w+)'`;

const missingMember: LogRule = {
  patterns: [
    // GCC
    String.raw`${OWNER}(?:\s?\*)?'\}? has no member named ${NAME}`,
    String.raw`${NAME} is not a member of ${QUOTED_OWNER}`,
    String.raw`${NAME} in (?:namespace |)${QUOTED_OWNER} does not name a`,
    String.raw`${NAME} has not been declared in ${QUOTED_OWNER}`,
    String.raw`'${OWNER}::(?<name>\w+)' has not been declared`,
    // Clang
    String.raw`no (?:member|type|template) named ${NAME} in (?:namespace |)${QUOTED_OWNER}`,
    // nvcc
    String.raw`${OWNER}' has no member ${NAME}`,
    // MSVC, by its number since its words are translated. Some languages name the class first.
    String.raw`C2039\s*[:：][^'\n]{0,40}${NAME}[^'\n]{0,40}${QUOTED_OWNER}`,
    String.raw`C2039\s*[:：][^'\n]{0,40}'${OWNER}'[^'\n]{0,40}${NAME}`,
  ].map((source) => new RegExp(source)),
  explain(match) {
    const name = match.found.name!;
    const parts = match.found.owner!.split('::').filter((part) => !/^(v_\d+_\d+|apiv|plugin)$/.test(part));
    const owner = parts.length > 1 ? parts.at(-1)! : null;
    // Plugins are often written inside TensorRT's namespace, and their own classes are not its API.
    if (owner && !/^I[A-Z]/.test(owner) && !isApiType(owner)) return null;
    const label = `${owner ?? parts[0]}::${name}`;
    return explainMissingName({ owner, name, label, lacking: 'headers' }, match);
  },
};

/** What the bindings' `max_workspace_size` or `FP16` may be called in C++. */
function cppNames(python: string): string[] {
  const words = python.replace(/^num_/, 'nb_').replace(/_io_/, '_IO_').split('_');
  const capitalised = words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join('');
  const camel = words[0] + capitalised.slice(words[0]!.length);
  return [
    python,
    `k${python}`,
    camel,
    `set${capitalised}`,
    `get${capitalised}`,
    camel.replace(/^executeAsync/, 'enqueue'),
    `get${capitalised.replace(/Shape$/, 'Dimensions').replace(/Dtype$/, 'DataType')}`,
    camel.replace(/Shape$/, 'Dimensions').replace(/Dtype$/, 'DataType'),
    camel.replace(/^buildEngine$/, 'buildEngineWithConfig'),
  ];
}

const missingAttribute: LogRule = {
  patterns: [
    /'tensorrt\w*(?:\.\w+)*\.(?<owner>\w+)' (?:object )?has no attribute '(?<name>\w+)'/,
    /module 'tensorrt\w*' has no attribute '(?<name>[A-Za-z]\w*)'/,
  ],
  explain(match) {
    const { owner: pythonOwner, name: pythonName } = match.found;
    const owners = pythonOwner ? [pythonOwner, `I${pythonOwner}`] : [null];
    const candidates = owners
      .toReversed()
      .flatMap((owner) => cppNames(pythonName!).map((name) => ({ owner, name })));
    const known = candidates.find(({ owner, name }) => releasesWith(owner, name).length > 0);
    // The headers cannot vouch for a name that only Python has, such as a script's own tensorrt.py.
    if (!known && !pythonOwner) return null;
    const label = `${pythonOwner ?? 'tensorrt'}.${pythonName}`;
    const missing = { ...(known ?? candidates[0]!), label, lacking: 'Python bindings' } as const;
    return explainMissingName(missing, match);
  },
};

const changedSignature: LogRule = {
  patterns: [
    /no matching function for call to '(?<method>(?:nvinfer1|nvonnxparser)(?:::\w+){1,4})\(/,
    /C266[014]\s*:[^'\n]{0,20}'[^'\n]{0,100}?(?<method>(?:nvinfer1|nvonnxparser)(?:::\w+){1,4})['(]/,
    /no instance of overloaded function '(?<method>(?:nvinfer1|nvonnxparser)(?:::\w+){1,4})'/,
  ],
  explain: ({ found: { method } }) => ({
    rule: 'signature-changed',
    title: `${method} takes other arguments`,
    explanation: `These TensorRT headers declare ${method} with other parameters than the source passes, so the source was probably written for another release.`,
    advice: method!.endsWith('deserializeCudaEngine')
      ? 'Drop the third argument: the plugin factory was removed in TensorRT 10.'
      : 'Pass what the candidates in the log ask for, or build against the TensorRT that the source was written for.',
  }),
};

const withTensorRT = (rule: LogRule): LogRule => ({
  patterns: rule.patterns,
  explain: (match) => (/nvinfer1|NvInfer/.test(match.nearby) ? rule.explain(match) : null),
});

export const API_RULES: readonly LogRule[] = [
  missingMember,
  missingAttribute,
  changedSignature,
  withTensorRT(
    fixedRule(
      [
        /marked 'override',? but does not override/,
        /declared with 'override' does not override/,
        /pure virtual function 'nvinfer1::[\w:]+' has no overrider/,
        /invalid new-expression of abstract class type/,
        /allocating an object of abstract class type/,
        /C(?:3668|2259)\s*:/,
      ],
      {
        rule: 'plugin-interface-changed',
        title: "A class does not match TensorRT's interface",
        explanation:
          "It overrides a method whose signature is another in these TensorRT headers, or leaves a pure virtual one out, so it was written for another release. Most often that is a plugin's enqueue, whose outputs became void* const* in TensorRT 8.",
        advice:
          'Copy the signature of each method that the log names from your NvInferRuntime.h or NvInferRuntimePlugin.h, noexcept included. Or build against the TensorRT that the source was written for.',
      },
    ),
  ),
  withTensorRT(
    fixedRule(
      [
        /looser (?:throw specifier|exception specification)/,
        /exception specification (?:for virtual function '[^'\n]*' is incompatible|of overriding function is more lax)/,
        /C2694\s*:/,
      ],
      {
        rule: 'missing-noexcept',
        title: 'An override of a TensorRT method lacks noexcept',
        explanation:
          'Since TensorRT 8 every virtual method of its interfaces is noexcept, and this logger or plugin was written for an older release.',
        advice:
          'Add noexcept before override on each method that the log names, in its declaration and its definition.',
      },
    ),
  ),
  withTensorRT(
    fixedRule(
      [
        /'virtual nvinfer1::\w+::~\w+\(\)' is protected/,
        /calling a protected destructor of class 'nvinfer1::/,
      ],
      {
        rule: 'headers-too-old',
        title: "TensorRT's objects cannot be deleted with these headers",
        explanation:
          'The TensorRT headers are older than the source needs: destructors became public in TensorRT 8, and before that objects were freed by destroy().',
        advice:
          'Upgrade to TensorRT 8 or later, or give each std::unique_ptr a deleter that calls destroy().',
      },
    ),
  ),
];
