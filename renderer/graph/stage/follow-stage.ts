import { followMarks } from './follow-marks.ts';
import { followModel } from './follow-model.ts';
import { followRequests } from './reveal.ts';

/** From here on the stage has a picture of whatever model is open. */
export function followStage(): void {
  followModel();
  followMarks();
  followRequests();
}
