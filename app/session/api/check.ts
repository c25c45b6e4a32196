import type { GivenProfile } from '../../runtime/profiles/profile.ts';
import type { CheckProgress, CheckUpdate } from '../../tasks/check/result/contract.ts';

export interface CheckCalls {
  /** These three return at once; the outcome arrives as `check.updated`. */
  'check.again'(params: { revision: number }): void;
  /** Also tries a build. Inputs that `profile` leaves out get trial ranges. */
  'check.tryBuild'(params: { revision: number; profile?: GivenProfile }): void;
  /** Keeps what was found so far; the rest becomes `unchecked`. */
  'check.cancel'(params: { revision: number }): void;
}

export interface CheckEvents {
  /** Replaces the previous result. The first one after any change has every node `unchecked` and `pending`. */
  'check.updated': CheckUpdate;
  /** Only `progress` has changed. */
  'check.progress': { readonly progress: CheckProgress };
}
