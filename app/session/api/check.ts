import type { GivenProfile } from '../../runtime/profiles/profile.ts';
import type { CheckResult, CheckProgress, CheckUpdate } from '../../tasks/check/result/contract.ts';

export interface CheckCalls {
  /** The latest result, for a page that missed the events. */
  'check.current'(params: { revision: number }): CheckResult | null;
  /** These three return at once; the outcome arrives as `check.updated`. */
  'check.again'(params: { revision: number }): null;
  /** Also tries a build. Inputs that `profile` leaves out get trial ranges. */
  'check.tryBuild'(params: { revision: number; profile?: GivenProfile }): null;
  /** Keeps what was found so far; the rest becomes `unchecked`. */
  'check.cancel'(params: { revision: number }): null;
}

export interface CheckEvents {
  /** Replaces the previous result. The first one after any change has every node `unchecked` and `pending`. */
  'check.updated': CheckUpdate;
  /** Only `progress` has changed. */
  'check.progress': { readonly revision: number; readonly progress: CheckProgress };
}
