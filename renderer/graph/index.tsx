import type { Feature } from '../features/feature.ts';
import { graphCommands } from './commands.ts';
import { GraphView } from './ui/graph-view.tsx';

export const graphFeature: Feature = { commands: graphCommands, centre: [GraphView] };
