import type { Feature } from '../feature.ts';

export const tensorrtFeature: Feature = {};
