/** What is wrong with one installation, by itself and on this machine's GPUs. */
import { canTarget, formatCapability } from '../../runtime/tensorrt/engine/engine-targets.ts';
import {
  compareVersions,
  releaseName,
  whyUnusable,
  type Release,
} from '../../runtime/tensorrt/installations/installation.ts';
import { MIXED_RELEASES, NEEDS_GPU } from '../../runtime/tensorrt/library/library.ts';
import type { Gpu, GpuFacts, InstallationReport } from './contract.ts';
import { explainLog } from './log/explain-log.ts';
import type { Finding } from './log/finding.ts';

export interface Surroundings extends GpuFacts {
  /** The release whose parser library this installation's is a link to, or a copy of. */
  readonly parserTakenFrom: Release | null;
}

type Check = (report: InstallationReport, surroundings: Surroundings) => Finding | Finding[] | null;

const REINSTALL = 'Install all of the libraries from one release, into an empty folder or environment.';

/** Whether two versions differ in a part that both have. The build number is left out. */
function differ(a: string, b: string): boolean {
  const [left, right] = [a.split('.'), b.split('.')];
  return left.slice(0, Math.min(right.length, 3)).some((part, at) => part !== right[at]);
}

const unusable: Check = (report) => {
  const explanation = whyUnusable(report);
  if (!explanation) return null;
  return report.family
    ? {
        rule: 'parser-missing',
        severity: 'error',
        title: 'The ONNX parser is missing',
        explanation: `${releaseName(report)} in ${report.folder} has no ONNX parser library of its own major version, so it cannot read a model.`,
        advice: `Install the parser of the same release (NVIDIA's package is libnvonnxparsers). ${REINSTALL}`,
      }
    : {
        rule: 'unknown-release',
        severity: 'warning',
        title: `${releaseName(report)} cannot be used by trtscope`,
        explanation,
        advice: 'Install one of those releases beside it. "trtscope install" fetches TensorRT-RTX.',
      };
};

function parserMismatchEvidence(report: InstallationReport, takenFrom: Release | null): string | null {
  const { parserVersion, parserApiVersion, version, failure } = report;
  if (parserVersion && differ(parserVersion, version)) return `its file is that of ${parserVersion}`;
  if (takenFrom) return `it is the very file that ${releaseName(takenFrom)} has`;
  if (failure?.includes(MIXED_RELEASES)) return 'the two fail together on a trivial model';
  const broken = report.entryPoints.find(({ works }) => !works);
  if (broken) return `its ${broken.name} fails on a trivial model`;
  if (report.product !== 'tensorrt-rtx' || parserApiVersion === null) return null;
  // TensorRT-RTX 1.6 raised the parser's own version number from 100.
  const raised = compareVersions(version, '1.6') >= 0;
  return raised === parserApiVersion > 100
    ? null
    : `it reports the interface of ${raised ? 'an older' : 'a newer'} one`;
}

const parserMismatch: Check = (report, { parserTakenFrom }) => {
  const evidence = parserMismatchEvidence(report, parserTakenFrom);
  if (!evidence) return null;
  return {
    rule: 'parser-mismatch',
    severity: 'error',
    title: 'The ONNX parser is from another release',
    explanation: `${report.libraries.parser} does not belong to ${releaseName(report)}: ${evidence}. Such a pair crashes, or gives wrong verdicts.`,
    advice: REINSTALL,
  };
};

const plugins: Check = (report) => {
  const { pluginsVersion, pluginsFailure, libraries } = report;
  if (report.product !== 'tensorrt' || !report.family) return null;
  const effect = 'RoiAlign, DeformConv and other operators that rely on it will be refused.';
  if (pluginsVersion && differ(pluginsVersion, report.version)) {
    const explanation = `${libraries.plugins} is that of ${pluginsVersion}, and the core library is ${report.version}.`;
    return {
      rule: 'plugins-mismatch',
      severity: 'error',
      title: 'The plugin library is from another release',
      explanation,
      advice: REINSTALL,
    };
  }
  if (libraries.plugins && !pluginsFailure) return null;
  return {
    rule: 'plugins-missing',
    severity: 'warning',
    title: pluginsFailure ? "NVIDIA's plugin library does not load" : "NVIDIA's plugin library is missing",
    explanation: `${pluginsFailure ?? `${report.folder} holds no nvinfer_plugin library`}. ${effect}`,
    advice:
      "Install the plugin library of the same release (NVIDIA's package is libnvinfer-plugin), with what it depends on.",
  };
};

const headers: Check = ({ headersVersion, version, includeDir }) => {
  if (!headersVersion || !differ(headersVersion, version)) return null;
  const newer = compareVersions(headersVersion, version) > 0;
  const effect = newer
    ? 'Code compiled against them can call methods that the library lacks, which crashes with no error from the compiler or the linker.'
    : 'Code written for the library will not compile against them, and across major versions what does compile crashes.';
  return {
    rule: newer ? 'headers-newer' : 'headers-older',
    severity: newer ? 'error' : 'warning',
    title: `The headers are ${newer ? 'newer' : 'older'} than the library`,
    explanation: `The headers in ${includeDir} are those of ${headersVersion}, and the library is ${version}. ${effect}`,
    advice: `Install the headers of ${version} (with apt, give libnvinfer-headers-dev and libnvinfer-dev the library's version), or the library of ${headersVersion}.`,
  };
};

/** The first driver branch of each major version of CUDA. Within one, any minor version runs. */
const FIRST_DRIVER: Readonly<Record<string, number>> = { 11: 450, 12: 525, 13: 580 };

const driver: Check = (report, { driver: installed, driverCuda }) => {
  const needed = Number.parseInt(report.cudaVersion ?? '');
  if (!driverCuda || !(Number.parseInt(driverCuda) < needed)) return null;
  return {
    rule: 'driver-too-old',
    // TensorRT-RTX needs the driver only to run an engine.
    severity: report.parses ? 'warning' : 'error',
    title: 'The NVIDIA driver is too old',
    explanation: `${releaseName(report)} was built with CUDA ${report.cudaVersion}, and the driver${installed ? `, ${installed},` : ''} runs CUDA up to ${driverCuda}.${report.parses ? ' Parsing works, but an engine cannot be run here.' : ''}`,
    advice: `Upgrade the driver${FIRST_DRIVER[needed] ? ` to ${FIRST_DRIVER[needed]} or later` : ''}, or install the build of this release that was made for CUDA ${Number.parseInt(driverCuda)}.`,
  };
};

/** Whether one of the resources, which newer releases split by architecture, serves a GPU. */
function hasResourceFor(resources: readonly string[], capability: number): boolean {
  return resources.some((name) => {
    const target = /resource_(?:sm(\d+)|ptx)/.exec(name);
    if (!target) return true;
    return (
      Math.floor(Number(target[1]) / 10) === Math.floor(capability / 10) && Number(target[1]) <= capability
    );
  });
}

const builderResource: Check = (report, { gpus }) => {
  if (report.product !== 'tensorrt' || !report.family) return null;
  const versionOf = (name: string) => /\.so\.([\d.]+)$/.exec(name)?.[1] ?? report.version;
  const own = report.builderResources.filter((name) => !differ(versionOf(name), report.version));
  const unserved = gpus.find(
    (gpu) =>
      gpu.computeCapability && !whyUnsupported(report, gpu) && !hasResourceFor(own, gpu.computeCapability),
  );
  if (own.length > 0 && !unserved) return null;
  const wanted =
    own.length > 0 ? `for the ${unserved!.name} (sm${unserved!.computeCapability})` : 'of its own version';
  const present =
    report.builderResources.length > 0 ? ` It has only ${report.builderResources.join(', ')}.` : '';
  return {
    rule: 'builder-resource-missing',
    severity: 'error',
    title: 'A builder resource is missing',
    explanation: `${report.folder} holds no nvinfer_builder_resource library ${wanted}, and TensorRT builds nothing without it.${present}`,
    advice: `Install the whole of ${releaseName(report)} again. Another architecture's or release's file cannot stand in for it.`,
  };
};

/** The remedy, or null for a GPU that the release supports. The ranges are those of NVIDIA's support matrices. */
function whyUnsupported(release: Release, { computeCapability: capability }: Gpu): string | null {
  if (capability === null) return null;
  if (capability < 70) return 'TensorRT 8.6 is the last release for GPUs before Volta.';
  if (release.product === 'tensorrt-rtx') {
    if (canTarget(release, { computeCapability: capability })) return null;
    return `TensorRT-RTX runs on RTX GPUs, from Turing on. It still parses and builds here, for other machines; to run engines on this GPU, install TensorRT ${capability < 75 ? '10.4' : '10 or 11'}.`;
  }
  const since = (version: string) => compareVersions(release.version, version) >= 0;
  if (capability < 75 && since('10.5')) return 'TensorRT 10.4 is the last release for Volta.';
  return capability >= 100 && !since('10.8') ? 'Blackwell needs TensorRT 10.8 or later.' : null;
}

const gpuSupport: Check = (report, { gpus }) =>
  [...new Map(gpus.map((gpu) => [gpu.name, gpu])).values()].flatMap((gpu) => {
    const advice = report.family && whyUnsupported(report, gpu);
    if (!advice) return [];
    return {
      rule: 'gpu-unsupported',
      severity: report.product === 'tensorrt' ? 'error' : 'warning',
      title: `${releaseName(report)} does not support the ${gpu.name}`,
      explanation: `Its compute capability, ${formatCapability(gpu.computeCapability!)}, is outside the range of this release.`,
      advice,
    };
  });

const noGpu: Check = (report, { gpus, fault }) => {
  if (gpus.length > 0 || fault || !report.failure?.includes(NEEDS_GPU)) return null;
  return {
    rule: 'no-gpu',
    severity: 'warning',
    title: 'There is no GPU for it',
    explanation: `${releaseName(report)} loads, but needs an NVIDIA GPU even to parse, and none is visible here.`,
    advice: 'Use TensorRT-RTX on this machine, which needs none. In a container, pass "--gpus all".',
  };
};

/** For a failure that none of the checks above accounts for. */
function explainFailure(failure: string): Finding[] {
  if (failure.includes('has not been compiled')) {
    const advice = 'Install what is named, and run "npm start" again.';
    return [
      {
        rule: 'addon-missing',
        severity: 'error',
        title: "trtscope's addon is missing",
        explanation: failure,
        advice,
      },
    ];
  }
  const known = explainLog(failure).map(({ rule, severity, title, explanation, advice }) => ({
    rule,
    severity,
    title,
    explanation,
    advice,
  }));
  if (known.length > 0) return known;
  const advice = `The files may be damaged, or for another kind of processor. ${REINSTALL}`;
  return [
    { rule: 'does-not-load', severity: 'error', title: 'It does not load', explanation: failure, advice },
  ];
}

export function installationFindings(report: InstallationReport, surroundings: Surroundings): Finding[] {
  const run = (...checks: Check[]) => checks.flatMap((check) => check(report, surroundings) ?? []);
  const causes = run(unusable, parserMismatch, driver, builderResource, gpuSupport, noGpu);
  const accounted = causes.some(
    ({ rule, severity }) => severity === 'error' || rule === 'unknown-release' || rule === 'no-gpu',
  );
  const failure = report.failure && !accounted ? explainFailure(report.failure) : [];
  return [...causes, ...failure, ...run(plugins, headers)];
}
