/** Errors as nvcc 12.0 and 13.0 printed them, and in the forms that users of MSVC have reported. Paths are made up. */
import { expect, test } from 'vitest';
import { explainLog } from './explain-log.ts';

const HOST_CONFIG = String.raw`C:\Program Files\NVIDIA GPU Computing Toolkit\CUDA\v9.1\include\crt/host_config.h`;
const KERNEL = String.raw`D:\My Detector\csrc\pool.cu`;

/** As MSBuild fills a console of 120 columns. */
const inConsole = (line) => line.match(/.{1,119}/g).join('\r\n');

test.each([
  {
    from: 'nvcc 12.0 with GCC 14',
    log: `In file included from /opt/cuda/include/cuda_runtime.h:83,
                 from <command-line>:
/opt/cuda/include/crt/host_config.h:132:2: error: #error -- unsupported GNU version! gcc versions later than 12 are not supported!
  132 | #error -- unsupported GNU version! gcc versions later than 12 are not supported!
      |  ^~~~~`,
    finding: ['unsupported-host-compiler', '/opt/cuda/include/crt/host_config.h', 132],
    words: '-ccbin g++-12',
  },
  {
    from: 'the same with -allow-unsupported-compiler',
    log: `/usr/include/stdlib.h(140): error: identifier "_Float32" is undefined

100 errors detected in the compilation of "pool.cu".`,
    finding: ['unsupported-host-compiler', '/usr/include/stdlib.h', 140],
    words: 'older GCC',
  },
  {
    from: 'nvcc 13.0 for Pascal',
    log: "nvcc fatal   : Unsupported gpu architecture 'sm_61'",
    finding: ['unsupported-architecture', null, null],
    words: 'dropped in CUDA 13.0',
  },
  {
    from: 'nvcc 13.0 for sm_101, which names no version',
    log: "nvcc fatal   : Unsupported gpu architecture 'sm_101'",
    finding: ['unsupported-architecture', null, null],
    words: 'sm_110',
  },
  {
    from: 'nvcc 13.0 on mixed types',
    log: `pool.cu(8): error: no instance of function template "THCCeilDiv" matches the argument list
            argument types are: (long long, long)
    dim3 grid(std::min(THCCeilDiv(n, 512L), 4096L));
                       ^
pool.cu(5): note #3327-D: candidate function template "THCCeilDiv" failed deduction`,
    finding: ['mixed-integer-types', 'pool.cu', 8],
    words: 'static_cast<int64_t>',
  },
  {
    from: 'nvcc 13.0 without THC, where std::min fails only in its wake',
    log: `pool.cu(274): error: identifier "THCCeilDiv" is undefined
    dim3 grid(std::min(THCCeilDiv((long)count, 512L), 4096L));
                       ^

pool.cu(274): error: no instance of overloaded function "std::min" matches the argument list
            argument types are: (<error-type>, long)`,
    finding: ['thc-removed', 'pool.cu', 274],
    words: 'at::ceil_div',
  },
  {
    from: "nvcc on CUDA's own min",
    log: `pool.cu(310): error: more than one instance of overloaded function "min" matches the argument list:
${'            function "min(unsigned long long, unsigned long long)"\n'.repeat(12)}            argument types are: (long, ptrdiff_t)`,
    finding: ['mixed-integer-types', 'pool.cu', 310],
    words: 'min(static_cast<int64_t>(a), static_cast<int64_t>(b))',
  },
  {
    from: "nvcc 13.0's own libraries with -std=c++14",
    log: '/opt/cuda/include/cccl/cub/util_cpp_dialect.cuh:88:8: error: #error CUB requires at least C++17. Define CCCL_IGNORE_DEPRECATED_CPP_DIALECT to suppress this message.',
    finding: ['cpp-standard', '/opt/cuda/include/cccl/cub/util_cpp_dialect.cuh', 88],
    words: '-std=c++17',
  },
  {
    from: 'CUDA 9.1, which lists its Visual Studios',
    log: inConsole(
      `  ${HOST_CONFIG}(135): fatal error C1189: #error:  -- unsupported Microsoft Visual Studio version! Only the versions 2012, 2013, 2015 and 2017 are supported! [C:\\b\\x.vcxproj]`,
    ),
    finding: ['unsupported-host-compiler', HOST_CONFIG, 135],
    words: 'Visual Studio 2012 to 2017',
  },
  {
    from: 'a console that breaks a word',
    log: inConsole(
      `${KERNEL}(1502): error : ${' '.repeat(44)}identifier "__floorf" is undefined in device code [C:\\b\\x.vcxproj]`,
    ),
    finding: ['host-function-in-device-code', KERNEL, 1502],
    words: 'floorf(x)',
  },
  {
    from: "Visual Studio's Error List, in German",
    log: `Fehler\t\tidentifier "__ceilf" is undefined in device code\tdetector\t${KERNEL}\t1762\t`,
    finding: ['host-function-in-device-code', KERNEL, 1762],
    words: 'ceilf(x)',
  },
  {
    from: "Visual Studio's Error List, with a code",
    log: `Error\tC2672\t'std::min': no matching overloaded function found\tdetector\t${KERNEL}\t1082\t`,
    finding: ['mixed-integer-types', KERNEL, 1082],
    words: 'std::min<int64_t>',
  },
  {
    from: 'MSVC in Chinese',
    log: 'src/pool.cpp(30): error C3861: “AT_CHECK”: 找不到标识符',
    finding: ['torch-api-changed', 'src/pool.cpp', 30],
    words: 'TORCH_CHECK',
  },
  {
    from: 'MSVC on a header that PyTorch has kept',
    log: 'src/pool.cu(64): fatal error C1083: 无法打开包括文件: “THC/THCAtomics.cuh”: No such file or directory',
    finding: ['thc-removed', 'src/pool.cu', 64],
    words: 'include path',
  },
  {
    from: "MSVC's standard library",
    log: String.raw`[build] C:\VS\include\yvals_core.h(892): error: static assertion failed with "error STL1002: Unexpected compiler version, expected CUDA 12.4 or newer."`,
    finding: ['unsupported-host-compiler', String.raw`C:\VS\include\yvals_core.h`, 892],
    words: 'CUDA 12.4',
  },
])('$from', ({ log, finding, words }) => {
  const findings = explainLog(log);
  expect(findings.map(({ rule, file, line }) => [rule, file, line])).toEqual([finding]);
  expect(`${findings[0].explanation} ${findings[0].advice}`).toContain(words);
});

test("a console's broken lines still count in the line numbers of the log", () => {
  const log = `${inConsole('x'.repeat(300) + ' [x.vcxproj]')}\nsh: 1: nvcc: not found`;
  expect(explainLog(log)).toMatchObject([{ logLine: 4 }]);
});
