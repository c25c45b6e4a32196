import type { AbiFamily } from './installation.ts';

/**
 * The newest headers of each ABI family: their folder in the crate trtx-sys, and the crate's version.
 * Set-up copies them to `headers/` in the cache folder. The addon gates what an older library lacks.
 */
export const FAMILY_HEADERS: Readonly<Record<AbiFamily, { crate: string; folder: string }>> = {
  'trt-10': { crate: '0.5.0', folder: 'TRT-Enterprise-10.16' },
  'trt-11': { crate: '0.9.1', folder: 'TRT-Enterprise-11.4' },
  'rtx-1.3': { crate: '0.9.1', folder: 'TRT-RTX-1.4' },
  'rtx-1.5': { crate: '0.9.1', folder: 'TRT-RTX-1.7' },
};
