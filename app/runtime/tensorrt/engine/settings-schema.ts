import * as z from 'zod/mini';
import { DEFAULT_SETTINGS as defaults, HARDWARE_LEVELS } from './settings.ts';

const dims = z.array(z.int());
const toggle = (initial: boolean) => z._default(z.boolean(), initial);
const optional = <Schema extends z.ZodMiniType>(schema: Schema) => z._default(z.nullable(schema), null);

/** A setting that an older file lacks takes its default. */
export const settingsSchema = z.object({
  profiles: z._default(z.array(z.array(z.object({ name: z.string(), min: dims, opt: dims, max: dims }))), []),
  optimizationLevel: optional(z.int().check(z.gte(0), z.lte(5))),
  workspaceBytes: optional(z.int().check(z.gte(0))),
  computeCapabilities: z._default(dims, []),
  useGpu: toggle(defaults.useGpu),
  fp16: toggle(defaults.fp16),
  bf16: toggle(defaults.bf16),
  tf32: toggle(defaults.tf32),
  stronglyTyped: toggle(defaults.stronglyTyped),
  sparsity: toggle(defaults.sparsity),
  refit: toggle(defaults.refit),
  versionCompatible: toggle(defaults.versionCompatible),
  excludeLeanRuntime: toggle(defaults.excludeLeanRuntime),
  hardwareCompatibility: z._default(z.enum(HARDWARE_LEVELS), defaults.hardwareCompatibility),
  device: optional(z.int().check(z.gte(0))),
  timingCacheFile: optional(z.string()),
  detailedLayers: toggle(defaults.detailedLayers),
});
