/** nvcc, and the architectures and host compilers that each release of it takes. */
import { fixedRule, type LogRule } from './log-rule.ts';

/** The first CUDA that no longer compiles for each, oldest first. */
const DROPPED_UP_TO: readonly [architecture: number, cuda: string, oldestKept: number][] = [
  [21, '9.0', 30],
  [32, '11.0', 35],
  [37, '12.0', 50],
  [72, '13.0', 75],
];

/** The first CUDA that compiles for each. */
const ADDED: Readonly<Record<number, string>> = {
  70: '9.0',
  75: '10.0',
  80: '11.0',
  86: '11.1',
  87: '11.4',
  89: '11.8',
  90: '11.8',
  100: '12.8',
  101: '12.8',
  103: '12.9',
  110: '13.0',
  120: '12.8',
  121: '12.9',
};

const WHERE_ARCHITECTURES_ARE_SET =
  '-gencode or -arch flags, CMAKE_CUDA_ARCHITECTURES or TORCH_CUDA_ARCH_LIST';

const architecture: LogRule = {
  patterns: [
    /Unsupported gpu architecture '?(?<name>(?:compute|sm)_(?<number>\d+)\w?)/i,
    /Value '(?<name>(?:compute|sm)_(?<number>\d+)\w?)' is not defined for option 'gpu-/,
    /Unknown CUDA arch \((?<name>(?<number>\d+\.\d))[^)]*\)/,
  ],
  explain({ found, anywhere }) {
    const { name } = found;
    const number = Number(found.number!.replace('.', ''));
    const toolkit = anywhere(
      /(?:cuda[-_/\\]v?|compilation tools, release |compiler identification is NVIDIA )(\d\d?)\.\d/i,
    )?.[1];
    const drop = DROPPED_UP_TO.find(([last]) => number <= last);
    const rule = 'unsupported-architecture';
    // Volta is both too new for CUDA 8 and too old for 13.
    if (drop && !(ADDED[number] && Number(toolkit) < Number.parseInt(ADDED[number]))) {
      const [, cuda, oldestKept] = drop;
      return {
        rule,
        title: `This nvcc has dropped ${name}`,
        explanation: `The build asks for ${name}, an old architecture that was dropped in CUDA ${cuda}. The oldest that CUDA ${cuda} takes is sm_${oldestKept}.`,
        advice: `Remove ${name} from the build's ${WHERE_ARCHITECTURES_ARE_SET}, and name your own GPU's, such as sm_75 or sm_86 ("nvcc --list-gpu-arch" lists those it takes). To run on such a GPU, use a CUDA older than ${cuda}.`,
      };
    }
    const first = ADDED[number];
    if (number === 101 && (!toolkit || Number(toolkit) >= 13)) {
      return {
        rule,
        title: `This nvcc ${toolkit ? 'has dropped' : 'does not know'} ${name}`,
        explanation: `Only CUDA 12.8 and 12.9 know ${name}: CUDA 13.0 renamed sm_101 to sm_110.`,
        advice: `With CUDA 13 or later, write 110 for 101 in the build's ${WHERE_ARCHITECTURES_ARE_SET}.`,
      };
    }
    return {
      rule,
      title: `This nvcc is too old for ${name}`,
      explanation: `The build asks for ${name}, which is newer than this toolkit knows.${first ? ` It needs CUDA ${first} or later.` : ''}`,
      advice: `Upgrade to ${first ? `CUDA ${first} or later` : 'a newer CUDA'} and check that its nvcc comes first on the PATH. Or replace ${name} in the build's ${WHERE_ARCHITECTURES_ARE_SET} with the newest that "nvcc --list-gpu-arch" lists, plus PTX.`,
    };
  },
};

const rule = 'unsupported-host-compiler';
const OVERRIDE = '-allow-unsupported-compiler skips the check, at the risk of wrong code.';

const hostCompiler: LogRule = {
  patterns: [
    /unsupported (?<compiler>GNU|clang) version!(?: (?:gcc versions later than (?<last>\d+)|clang version must be less than (?<bound>\d+)))?/,
    /installed version of \S+ \([\d.]+\) is greater than the maximum required version by CUDA(?:[^<]{0,200}<(?:=(?<last>\d+)|\s*(?<bound>\d+)))?/,
  ],
  explain({ found: { compiler, last, bound } }) {
    const [name, command] = compiler === 'clang' ? ['Clang', 'clang++'] : ['GCC', 'g++'];
    const newest = last ?? (bound ? String(Number(bound) - 1) : null);
    const program = `${command}-${newest ?? 'N'}`;
    return {
      rule,
      title: `This nvcc does not take this ${name}`,
      explanation: `The host compiler is newer than this CUDA toolkit supports${newest ? `: it takes ${name} up to ${newest}` : ''}.`,
      advice: `Install ${newest ? program : `an older ${name}`} and name it with "nvcc -ccbin ${program}" (CUDAHOSTCXX for CMake; CC and CXX for PyTorch), or upgrade CUDA. ${OVERRIDE}`,
    };
  },
};

const visualStudio: LogRule = {
  patterns: [
    /unsupported Microsoft Visual Studio version!(?: Only the versions (?:between )?(?<first>20\d\d)[^.!(]{0,40}(?<last>20\d\d))?/,
  ],
  explain: ({ found: { first, last } }) => ({
    rule,
    title: 'This nvcc does not take this Visual Studio',
    explanation: `The host compiler, MSVC, is not one that this CUDA toolkit supports${first ? ` (Visual Studio ${first} to ${last})` : ''}. Even an update of a listed Visual Studio can be too new: 17.10 and later need CUDA 12.4.`,
    advice: `Upgrade CUDA, or add an older MSVC toolset in the Visual Studio Installer and choose it with "vcvars64.bat -vcvars_ver=14.29" or nvcc's -ccbin. ${OVERRIDE}`,
  }),
};

export const CUDA_COMPILER_RULES: readonly LogRule[] = [
  architecture,
  hostCompiler,
  visualStudio,
  {
    patterns: [/STL1002: Unexpected compiler version, expected CUDA (?<cuda>\d+\.\d+)/],
    explain: ({ found: { cuda } }) => ({
      rule,
      title: `This Visual Studio needs CUDA ${cuda}`,
      explanation: `The standard library of the host compiler, MSVC, refuses an nvcc older than CUDA ${cuda}.`,
      advice: `Upgrade to CUDA ${cuda} or later, or choose an older MSVC toolset with "vcvars64.bat -vcvars_ver=14.29".`,
    }),
  },
  fixedRule(
    [
      /std_function\.h[:(]\d+[^\n]{0,30}parameter packs not expanded/,
      /identifier '_Float(?:32|64|128)x?' is undefined/,
    ],
    {
      rule,
      title: "This nvcc cannot read the host compiler's headers",
      explanation:
        "The error is in GCC's or glibc's own headers, which are newer than this CUDA toolkit supports.",
      advice: 'Upgrade CUDA, or name an older GCC with "nvcc -ccbin g++-10" (CUDAHOSTCXX for CMake).',
    },
    /nvcc|\.cu\b/,
  ),
  fixedRule(
    [/exception specification is incompatible with that of previous function '(?:cospi|sinpi|rsqrt)f?'/],
    {
      rule,
      title: "This nvcc cannot read this glibc's headers",
      explanation:
        'glibc 2.41 and later declare sinpi, cospi and their kin, differently from the headers of older CUDA toolkits.',
      advice: 'Upgrade CUDA, or compile in a container of a distribution that this toolkit supports.',
    },
  ),
  {
    patterns: [/#error (?:CUB|Thrust|libcu\+\+) requires at least C\+\+\s?(?<standard>\d\d)/],
    explain: ({ found: { standard } }) => ({
      rule: 'cpp-standard',
      title: `CUDA's headers need C++${standard}`,
      explanation:
        "The build asks for an older C++ standard than this toolkit's Thrust, CUB and libcu++ take.",
      advice: `Give nvcc -std=c++${standard} (CMAKE_CUDA_STANDARD ${standard} for CMake).`,
    }),
  },
  fixedRule([/Cannot find compiler 'cl\.exe' in PATH/], {
    rule: 'host-compiler-missing',
    title: 'nvcc cannot find MSVC',
    explanation:
      'On Windows nvcc hands host code to cl.exe, which is on the PATH only in a developer prompt.',
    advice:
      'Build from the "x64 Native Tools Command Prompt" of Visual Studio, with its C++ tools installed, or pass -ccbin.',
  }),
  fixedRule(
    [
      /No CMAKE_CUDA_COMPILER could be found/,
      /CUDA_HOME environment variable is not set/,
      /\bnvcc'?: (?:command not found|not found|No such file or directory)/,
      /No such file or directory: '[^'\n]{0,200}\bnvcc'/,
      /'nvcc' is not recognized as/,
    ],
    {
      rule: 'nvcc-missing',
      title: 'The CUDA toolkit was not found',
      explanation:
        'The build needs nvcc. Neither the driver nor the wheels of PyTorch and TensorRT include it.',
      advice:
        'Install the CUDA toolkit, put its bin folder on the PATH, and set CUDA_HOME to its folder (CUDACXX to nvcc, for CMake).',
    },
  ),
];
