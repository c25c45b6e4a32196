import type { MachineReport } from '../../tasks/doctor/contract.ts';
import type { LogFinding } from '../../tasks/doctor/log/finding.ts';

export interface DoctorCalls {
  /** Loads each installation in a worker of its own, so it takes a second or so for each. */
  'doctor.examine'(params: Record<string, never>): MachineReport;
  /** Empty when nothing in it is recognised. */
  'doctor.explainLog'(params: { text: string } | { path: string }): LogFinding[];
}
