import type { Feature } from '../feature.ts';

export const customOpsFeature: Feature = {};
