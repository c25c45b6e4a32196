import type { Feature } from '../feature.ts';

export const extractFeature: Feature = {};
