import type { WorkingModel } from '../../model/edit/inline.ts';
import type { LibraryInfo } from '../../runtime/tensorrt/library/library.ts';
import type { Toolchain } from '../../runtime/tensorrt/library/toolchain.ts';
import type { CheckState } from './check-state.ts';
import type { CheckProgress } from './result/contract.ts';
import type { Surroundings } from './rules/evidence.ts';
import type { Facts } from './rules/facts.ts';
import type { TensorRTQueries } from './tensorrt-queries.ts';

/** What the steps of one check share. */
export interface CheckContext extends Pick<Surroundings, 'modelPath' | 'explainPluginLookup'> {
  /** Made when it is first read, which indexes the model. The first parse is sent off before that. */
  readonly checkState: CheckState;
  readonly queries: TensorRTQueries;
  readonly library: LibraryInfo;
  readonly toolchain: Toolchain;
  factsOf(working: WorkingModel): Facts;
  /** Says what is being done. With `news`, the state has changed too. */
  tell(progress: CheckProgress, news?: 'news'): void;
}
