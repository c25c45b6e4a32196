import { readFileSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { realPath } from '../../base/files/real-path.ts';
import { releaseName, type Installation } from '../../runtime/tensorrt/installations/installation.ts';
import {
  loaderFolders,
  thisMachine,
  type Machine,
} from '../../runtime/tensorrt/installations/search-places.ts';
import type { GpuFacts, InstallationReport, MachineFinding, MachineReport } from './contract.ts';
import { examineInstallation } from './examine-installation.ts';
import { cudaToolkitVersion, findGpuFacts } from './gpu-facts.ts';
import { installationFindings } from './installation-findings.ts';
import type { Finding } from './log/finding.ts';

/** A parser library does not say which release it is, but one that two releases share belongs to only one. */
function parserTakenFrom(
  report: InstallationReport,
  all: readonly InstallationReport[],
): Installation | null {
  const parser = report.libraries.parser && realPath(report.libraries.parser);
  if (!parser) return null;
  const others = all.filter((other) => other.version !== report.version && other.libraries.parser);
  // Of the two, the one at fault is the one that fails, or whose parser is a link away from its core.
  const isSuspect = (each: InstallationReport) =>
    !each.parses || dirname(realPath(each.libraries.parser!) ?? '') !== dirname(realPath(each.id) ?? '');
  const isSame = (path: string) =>
    statSync(path).size === statSync(parser).size && readFileSync(path).equals(readFileSync(parser));
  return (
    (isSuspect(report) && others.find((other) => !isSuspect(other) && isSame(other.libraries.parser!))) ||
    null
  );
}

/** Releases of one major version share their file names, so the loader takes the first for every program. */
export function shadowedInstallations(installations: readonly Installation[], machine: Machine): Finding[] {
  const order = loaderFolders(machine).map(({ folder }) => realPath(folder));
  const position = ({ folder }: Installation) => order.indexOf(realPath(folder));
  const onPath = installations
    .filter((each) => position(each) >= 0)
    .sort((a, b) => position(a) - position(b));
  const line = ({ product, version }: Installation) => `${product} ${Number.parseInt(version)}`;
  const variable = machine.windows ? 'PATH' : 'LD_LIBRARY_PATH';
  const describe = (each: Installation) => `${releaseName(each)} in ${each.folder}`;
  return onPath.flatMap((hidden) => {
    const first = onPath.find((each) => line(each) === line(hidden))!;
    if (first.version === hidden.version) return [];
    return {
      rule: 'two-installations',
      severity: 'warning',
      title: 'Two installations are on one library path',
      explanation: `${describe(first)} comes before ${describe(hidden)}, and their libraries have the same names. A program built for one can load the other, or parts of both.`,
      advice: `Keep only one on ${variable}, and remove the other if it is in a system folder. trtscope itself loads each by its full path.`,
    };
  });
}

function machineFindings(installations: readonly InstallationReport[], { fault }: GpuFacts): Finding[] {
  const findings = shadowedInstallations(installations, thisMachine());
  if (fault) {
    findings.push({
      rule: 'driver-broken',
      severity: 'error',
      title: 'The NVIDIA driver does not answer',
      explanation: `nvidia-smi said: ${fault}`,
      advice:
        'After a driver upgrade, restart the machine. In a container, pass "--gpus all". Otherwise install the driver again.',
    });
  }
  if (!installations.some(({ parses }) => parses)) {
    findings.push({
      rule: 'no-tensorrt',
      severity: 'error',
      title: installations.length > 0 ? 'No installation works here' : 'No TensorRT was found',
      explanation: 'Models can be viewed, but only TensorRT itself gives a verdict or builds an engine.',
      advice:
        'Run "trtscope install" to fetch TensorRT-RTX, which needs no GPU, or name an installation with --tensorrt DIR.',
    });
  }
  return findings;
}

export async function examineMachine(
  found: readonly Installation[],
  inUse: Installation | null,
  signal?: AbortSignal,
): Promise<MachineReport> {
  const [gpuFacts, cudaToolkit] = await Promise.all([
    findGpuFacts(inUse, signal),
    cudaToolkitVersion(signal),
  ]);
  const installations: InstallationReport[] = [];
  // One at a time, since each builder takes its share of the GPU's memory.
  for (const each of found)
    installations.push(await examineInstallation(each, each.id === inUse?.id, signal));

  const about =
    (installation: string | null) =>
    (finding: Finding): MachineFinding => ({ ...finding, installation });
  const findings = [
    ...machineFindings(installations, gpuFacts).map(about(null)),
    ...installations.flatMap((report) => {
      const surroundings = { ...gpuFacts, parserTakenFrom: parserTakenFrom(report, installations) };
      return installationFindings(report, surroundings).map(about(report.id));
    }),
  ];
  const platform = `${process.platform} ${process.arch}`;
  return { platform, node: process.versions.node, ...gpuFacts, cudaToolkit, installations, findings };
}
