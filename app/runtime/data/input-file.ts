/** A `.npy` or `.pb` file for one of the model's inputs. */
export interface InputFile {
  readonly name: string;
  readonly path: string;
}
