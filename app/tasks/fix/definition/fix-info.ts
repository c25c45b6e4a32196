/** What a change does to the model's users. All but `exact` need their consent. */
export type FixLabel = 'exact' | 'approximate' | 'changes-interface';

export interface FixInfo {
  /** Stable, and listed in docs/fix-list.md. */
  readonly id: string;
  readonly title: string;
  readonly description: string;
  readonly label: FixLabel;
  /** What the model loses by it, and the way back. Shown with the offer, and again once it is applied. */
  readonly cost?: string;
}
