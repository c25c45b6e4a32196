import type { Feature } from '../feature.ts';

export const fixFeature: Feature = {};
