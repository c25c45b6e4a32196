import type { LibraryInfo } from '../tensorrt/library.ts';
import type { Toolchain } from '../tensorrt/toolchain.ts';
import type { CheckProgress } from './contract.ts';
import type { Facts } from './facts.ts';
import type { Ledger } from './ledger.ts';
import type { Oracle } from './oracle.ts';
import type { Surroundings } from './rules/evidence.ts';
import type { WorkingModel } from './working-model.ts';

/** What the steps of one check share. */
export interface Inquiry extends Pick<Surroundings, 'modelPath' | 'explainPluginLookup'> {
  /** Made when it is first read, which indexes the model. The first parse is sent off before that. */
  readonly ledger: Ledger;
  readonly oracle: Oracle;
  readonly library: LibraryInfo;
  readonly toolchain: Toolchain;
  factsOf(working: WorkingModel): Facts;
  /** Says what is being done. With `news`, the ledger has changed too. */
  tell(progress: CheckProgress, news?: 'news'): void;
}
