import type { Installation } from '../../runtime/tensorrt/installations/installation.ts';
import type { Finding } from './log/finding.ts';

export interface MachineFinding extends Finding {
  /** The id of the installation that it is about. Null when it is about the machine. */
  readonly installation: string | null;
}

export interface Gpu {
  readonly name: string;
  /** 86 is compute capability 8.6. Null from a driver too old to tell. */
  readonly computeCapability: number | null;
  readonly memoryBytes: number | null;
}

export interface GpuFacts {
  /** Such as "580.65.06". */
  readonly driver: string | null;
  /** The newest CUDA that the driver runs, such as "13.0". */
  readonly driverCuda: string | null;
  readonly gpus: readonly Gpu[];
  /** What a driver that is installed and does not work said. */
  readonly fault: string | null;
}

/** A method of `IParser` that takes a model, and whether it took a small one. */
export interface EntryPoint {
  readonly name: string;
  readonly works: boolean;
}

/** A version is null where the part is missing, or where its file does not tell. */
export interface InstallationReport extends Installation {
  /** The one that is used when none is named. */
  readonly isDefault: boolean;
  /** From the files' names, which in a wheel give only the major version. */
  readonly parserVersion: string | null;
  readonly pluginsVersion: string | null;
  /** `getNvOnnxParserVersion`, which many releases share. */
  readonly parserApiVersion: number | null;
  readonly headersVersion: string | null;
  /** The CUDA that it was built with. */
  readonly cudaVersion: string | null;
  /** File names. A link is listed by what it points to, since it cannot make one resource into another. */
  readonly builderResources: readonly string[];
  /** Whether it was loaded here and parsed a trivial model. */
  readonly parses: boolean;
  /** Those that this release has. Empty when it does not parse. */
  readonly entryPoints: readonly EntryPoint[];
  /** Why it does not parse. */
  readonly failure: string | null;
  /** Why NVIDIA's standard plugins did not load. */
  readonly pluginsFailure: string | null;
}

export interface MachineReport extends GpuFacts {
  readonly platform: string;
  readonly node: string;
  /** The release of the `nvcc` on the path, which only plugins need. */
  readonly cudaToolkit: string | null;
  readonly installations: readonly InstallationReport[];
  readonly findings: readonly MachineFinding[];
}
