/** The nodes that keep all their bits are the exceptions, so FP32 has the colour that stands out. */
const COLORS: Readonly<Record<string, string>> = {
  fp32: 'var(--heat-3)',
  fp16: 'var(--heat-1)',
  bf16: 'var(--heat-2)',
};

/** For a candidate's precision, and for TensorRT's name of a layer's. */
export function precisionColor(precision: string): string {
  const name = precision.toLowerCase();
  return COLORS[name] ?? (/^(int[48]|fp[48])/.test(name) ? 'var(--few-bits)' : 'var(--heat-0)');
}
