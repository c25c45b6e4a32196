import type { Feature } from '../feature.ts';

export const exportFeature: Feature = {};
