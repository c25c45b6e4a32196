/** The calls of `IProgressMonitor`, which reach a build request's `onEvent`. */
export type BuildProgressEvent =
  | { readonly kind: 'start'; readonly phase: string; readonly parent: string | null; readonly steps: number }
  | { readonly kind: 'step'; readonly phase: string; readonly step: number }
  | { readonly kind: 'finish'; readonly phase: string };

export interface Phase {
  readonly name: string;
  readonly done: number;
  readonly steps: number;
}

export interface Progress {
  readonly text: string;
  /** From 0 to 1, by steps, which differ much in length. Null where nothing can be told. */
  readonly fraction: number | null;
  /** TensorRT's open phases, outermost first. */
  readonly phases: readonly Phase[];
}

/** Folds nested phases into one fraction that never goes back. */
export class BuildProgress {
  private open: Phase[] = [];
  private fraction = 0;

  add(event: BuildProgressEvent): Progress {
    const { phase: name } = event;
    if (event.kind === 'step') {
      this.open = this.open.map((phase) =>
        phase.name === name ? { ...phase, done: event.step + 1 } : phase,
      );
    } else {
      this.open = this.open.filter((phase) => phase.name !== name);
      if (event.kind === 'start') this.open.push({ name, done: 0, steps: event.steps });
    }
    const nested = this.open.reduceRight(
      (inner, { done, steps }) => Math.min((done + inner) / Math.max(steps, 1), 1),
      0,
    );
    this.fraction = Math.max(this.fraction, nested);
    return { text: this.open.at(-1)?.name ?? 'Building engine', fraction: this.fraction, phases: this.open };
  }
}
