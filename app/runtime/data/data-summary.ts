import type { DataType } from '../../model/onnx/data-type.ts';
import type { ImageSettings, NormalisationName } from './images/image-settings.ts';

/** The settings that hold for a folder of images, and what the model leaves open. */
export interface ImageForm {
  readonly settings: ImageSettings;
  readonly normalisation: NormalisationName;
  readonly channelCount: number;
  readonly fixedSize: boolean;
  readonly layouts: readonly ImageSettings['layout'][];
}

export interface DataSummary {
  readonly description: string;
  readonly notes: readonly string[];
  /** The shape is the first batch's, and the range is that of the first samples. It is null without finite values. */
  readonly inputs: readonly {
    readonly name: string;
    readonly dtype: DataType;
    readonly shape: readonly number[];
    readonly range: readonly [number, number] | null;
    readonly madeUp: boolean;
  }[];
  /** The first samples of an image input, drawn from the tensors that the model gets. Each is a PNG in Base64. */
  readonly pictures: readonly { readonly name: string; readonly png: string }[];
}

/** A look at some data before it is chosen. Its images can be set up even while they do not suit the model. */
export type DataLook = { readonly image: ImageForm | null } & (
  | { readonly summary: DataSummary; readonly reason: null }
  | { readonly summary: null; readonly reason: string }
);
