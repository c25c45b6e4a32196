import type { Feature } from '../feature.ts';

export const shapesFeature: Feature = {};
