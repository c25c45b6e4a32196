/** Faults of old CUDA kernels that newer compilers, or Windows, bring out. */
import { fixedRule, OUR_FIELD, type LogMatch, type LogRule } from './log-rule.ts';

const SAME_TYPE_TEMPLATE = String.raw`(?<name>THCCeilDiv|THCRoundUp|(?:at::(?:cuda::)?)?(?:ceil_div|ATenCeilDiv|round_up)|(?:std::)?(?:min|max|clamp))`;
const INTEGER =
  /^(?:(?:const|unsigned|signed|long|short|int|__int64|(?:std::)?(?:u?int\d+_t|size_t|ptrdiff_t))\b[\s&]*)+$/;

/** The types of the arguments, wherever each compiler puts them. */
function argumentTypes({ found, line, nearby }: LogMatch): string[] {
  const after = nearby.slice(Math.max(nearby.indexOf(line), 0));
  const listed = found.types ?? /argument\s+types\s+are:\s*\(([^)]*)\)/.exec(after)?.[1];
  if (listed) return listed.split(',').map((type) => type.trim());
  const pair =
    /(?:could be|conflicting types for parameter '[^']*' \()\s*'([^']+)'[^']{0,300}?(?:or|and|vs\.?)\s+'([^']+)'/.exec(
      after,
    );
  return pair?.slice(1) ?? [];
}

const mixedIntegers: LogRule = {
  patterns: [
    String.raw`no instance of (?:function template|overloaded function) '${SAME_TYPE_TEMPLATE}' matches`,
    String.raw`no matching function for call to '${SAME_TYPE_TEMPLATE}(?:\((?<types>[^)]*)\))?'`,
    String.raw`C2672\s*[:：]\s*'${SAME_TYPE_TEMPLATE}'`,
    String.raw`C278[24]\s*[:：]\s*'[^'(\n]{0,60}?[\s&]${SAME_TYPE_TEMPLATE}\(`,
  ].map((source) => new RegExp(source)),
  explain(match) {
    const name = match.found.name!.replace(/^(?=min|max|clamp)/, 'std::');
    const isStandard = name.startsWith('std::');
    if (isStandard && !match.anywhere(OUR_FIELD)) return null;
    const types = argumentTypes(match);
    // Once THCCeilDiv has failed, nvcc calls its result <error-type>, and std::min fails on that.
    if (types.includes('<error-type>') && match.anywhere(/'THC\w+' is undefined/)) return null;
    const known = types.filter((type) => type !== '<error-type>');
    if (!known.every((type) => INTEGER.test(type))) return null;
    const given =
      types.length > 0 && known.length === types.length ? ` It was given (${types.join(', ')}).` : '';
    return {
      rule: 'mixed-integer-types',
      title: `${name} is called with two different integer types`,
      explanation:
        `${name} is a template whose arguments must have one type.${given} On Linux int64_t is long, so mixing it with a literal such as 512L compiles; ` +
        'on Windows int64_t is long long and long has 32 bits, so the same line fails.',
      advice: isStandard
        ? `Give both arguments one type, for example ${name}<int64_t>(a, b), and write a literal as int64_t{4096}, not 4096L.`
        : `Cast both arguments to int64_t: ${name}(static_cast<int64_t>(n), int64_t{512}), or write (n + 511) / 512.` +
          (name.startsWith('THC')
            ? ' From PyTorch 1.11 on, the function is at::ceil_div in <ATen/ceil_div.h>.'
            : ''),
    };
  },
};

/** CUDA's own min and max are overloads, which some pairs of types fit equally well. */
const ambiguousOverload: LogRule = {
  patterns: [/more than one instance of overloaded function '(?<name>min|max)' matches/],
  explain(match) {
    const { name } = match.found;
    const types = argumentTypes(match);
    if (types.length === 0 || !types.every((type) => INTEGER.test(type))) return null;
    return {
      rule: 'mixed-integer-types',
      title: `CUDA's ${name} has no overload for these integer types`,
      explanation: `It was given (${types.join(', ')}), and several of its overloads fit those equally well.`,
      advice: `Cast both arguments to one type: ${name}(static_cast<int64_t>(a), static_cast<int64_t>(b)).`,
    };
  },
};

const MATH = 'ceil|floor|round|trunc|rint|copysign|fabs|sqrt|exp|log|pow|fmin|fmax|fmod';

const hostFunction: LogRule = {
  patterns: [
    /calling a (?<constexpr>constexpr )?__host__ function\s*\('(?<name>[^'\n]+)'\) from a (?:__host__ )?__(?:global|device)__ function/,
    /identifier '(?<name>[^'\n]+)' is undefined in device code/,
    /reference to __host__ function '(?<name>[^'\n]+)' in __(?:global|device)__/,
  ],
  explain({ found, line }) {
    if (/\bwarning\b/.test(line)) return null;
    const name = found.name!.replace(/\s*[<(].*/, '').trim();
    const rule = 'host-function-in-device-code';
    const title = `${name} is not available in device code`;
    const math = new RegExp(`^(?:__|std::|::)?(${MATH})f?$`).exec(name)?.[1];
    if (math) {
      const cause = name.startsWith('__')
        ? `With MSVC's <cmath>, ${math}() on a float resolves to ${name}, a host function, which a CUDA kernel cannot call.`
        : `Here ${name} resolves to a host function, which a CUDA kernel cannot call. That happens when its argument is not a float or a double.`;
      return {
        rule,
        title,
        explanation: cause,
        advice: `In the kernel, replace ${math}(x) with ${math}f(x), CUDA's device function for float. Where x may be a double, write ${math}(static_cast<double>(x)).`,
      };
    }
    if (found.constexpr) {
      return {
        rule,
        title,
        explanation: `${name} is a constexpr host function, which nvcc lets device code call only when asked to.`,
        advice:
          "Add --expt-relaxed-constexpr to nvcc's flags, or call CUDA's own function (min, max, fminf, fmaxf) in place of the one in std.",
      };
    }
    return {
      rule,
      title,
      explanation: `A kernel uses ${name}, which exists only for the host.`,
      advice: `If ${name} is yours, mark it __host__ __device__ (a constant: pass it to the kernel, or make it __constant__). Otherwise use CUDA's own equivalent.`,
    };
  },
};

export const KERNEL_RULES: readonly LogRule[] = [
  mixedIntegers,
  ambiguousOverload,
  hostFunction,
  {
    patterns: [
      /no instance of overloaded function 'atomicAdd' matches the argument list argument types are: \((?<type>[\w:]+)/,
    ],
    explain: ({ found: { type } }) => ({
      rule: 'atomic-add-type',
      title: `atomicAdd does not take ${type}`,
      explanation: `CUDA has no atomicAdd for ${type} on the architectures being compiled. For double it needs compute capability 6.0, for __half 7.0, and PyTorch's own types need PyTorch's overloads.`,
      advice:
        'In a PyTorch extension, include <ATen/cuda/Atomic.cuh> and call gpuAtomicAdd. Otherwise compile for sm_70 or later only.',
    }),
  },
  fixedRule(
    [
      /identifier '__(?:shfl(?:_up|_down|_xor)?|ballot|any|all)' is undefined/,
      /Instruction '(?:shfl|vote)' without '\.sync' is not supported/,
    ],
    {
      rule: 'warp-intrinsic-removed',
      title: 'A warp intrinsic lacks its _sync form',
      explanation:
        'From compute capability 7.0 on, __shfl, __ballot, __any and __all exist only in forms that name the threads taking part.',
      advice:
        'Add _sync to the name and a mask as the first argument: __shfl_down_sync(0xffffffff, value, offset).',
    },
  ),
];
