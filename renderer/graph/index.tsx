import type { Feature } from '../features/feature.ts';
import { graphCommands } from './commands.ts';
import { followMarks } from './stage/follow-marks.ts';
import { followModel } from './stage/follow-model.ts';
import { reportWhatIsNotDrawn } from './stage/report-drawn.ts';
import { followRequests } from './stage/reveal.ts';
import { followCallers } from './stage/scopes.ts';
import { GraphView } from './ui/graph-view.tsx';

export const graphFeature: Feature = {
  commands: graphCommands,
  centre: [GraphView],
  start() {
    followModel();
    followMarks();
    followCallers();
    followRequests();
    reportWhatIsNotDrawn();
  },
};
