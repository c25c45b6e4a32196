import type { Feature } from '../features/feature.ts';

export const graphFeature: Feature = {};
