/** The doctor's facts as names and values, for the terminal and the screen alike. */
import { formatCapability } from '../../runtime/tensorrt/engine/engine-targets.ts';
import { SOURCE_NAMES } from '../../runtime/tensorrt/installations/installation.ts';
import type { InstallationReport, MachineReport } from './contract.ts';

export type Row = readonly [name: string, value: string];

export function machineRows({ platform, node, driver, driverCuda, gpus, cudaToolkit }: MachineReport): Row[] {
  const gpuRows = gpus.map(({ name, computeCapability, memoryBytes }): Row => {
    const capability = computeCapability && `compute capability ${formatCapability(computeCapability)}`;
    const memory = memoryBytes && `${Math.round(memoryBytes / 2 ** 30)} GiB`;
    return ['GPU', [name, capability, memory].filter(Boolean).join(', ')];
  });
  return [
    ['System', `${platform}, Node ${node}`],
    ['Driver', [driver, driverCuda && `CUDA up to ${driverCuda}`].filter(Boolean).join(', ') || 'none'],
    ...(gpuRows.length > 0 ? gpuRows : [['GPU', 'none'] as const]),
    ['CUDA toolkit', cudaToolkit ?? 'none (only compiling plugins needs one)'],
  ];
}

/** An installation can parse and still be unfit to build with. */
export function standingOf({ id, parses }: InstallationReport, { findings }: MachineReport) {
  if (!parses) return { tone: 'error', label: 'Does not work here' } as const;
  const faulty = findings.some(({ installation, severity }) => installation === id && severity === 'error');
  return faulty
    ? ({ tone: 'warning', label: 'Parses, with faults' } as const)
    : ({ tone: 'success', label: 'Works' } as const);
}

const fileName = (path: string) => path.split(/[\\/]/).at(-1)!;

function fileRow(path: string | null, version: string | null): string {
  if (!path) return 'none';
  return version?.includes('.') ? `${fileName(path)}, ${version}` : fileName(path);
}

export function installationRows(report: InstallationReport): Row[] {
  const { libraries, parserApiVersion, headersVersion, includeDir } = report;
  const parserInterface = parserApiVersion === null ? '' : `, interface version ${parserApiVersion}`;
  const methods = report.entryPoints.filter(({ works }) => works).map(({ name }) => name);
  const plugins: Row = ['Plugins', fileRow(libraries.plugins, report.pluginsVersion)];
  return [
    ['Folder', `${report.folder} (${SOURCE_NAMES[report.source]})`],
    ['Library', fileRow(libraries.core, report.version)],
    ['Parser', fileRow(libraries.parser, report.parserVersion) + parserInterface],
    ...(methods.length > 0 ? [['Parses by', methods.join(', ')] as const] : []),
    ...(report.product === 'tensorrt' ? [plugins] : []),
    ['Headers', headersVersion ? `${headersVersion}, in ${includeDir}` : 'none'],
    ['Built with', report.cudaVersion ? `CUDA ${report.cudaVersion}` : 'not known'],
  ];
}
