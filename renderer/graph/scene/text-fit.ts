/** Widths of text without a DOM, so that a layout is the same everywhere and need not wait for a font. */

/** In em, rounded up from Inter's advances. */
const ASCII_WIDTHS = Float32Array.from({ length: 128 }, (_, code) => {
  const character = String.fromCharCode(code);
  if (/[ijlI.,:;'|! ]/.test(character)) return 0.29;
  if (/[ftr/()[\]]/.test(character)) return 0.39;
  if (/[1_*-]/.test(character)) return 0.48;
  if (/[mwMW@%]/.test(character)) return 0.92;
  return /[A-Z]/.test(character) ? 0.7 : 0.61;
});

function characterWidth(code: number): number {
  return ASCII_WIDTHS[code] ?? (code < 0x600 ? 0.68 : 1);
}

export function textWidth(text: string, size: number): number {
  let width = 0;
  for (let i = 0; i < text.length; i++) width += characterWidth(text.charCodeAt(i));
  return width * size;
}

/** Cuts the end off, never through a surrogate pair. */
export function fitText(text: string, size: number, room: number): string {
  // No character is wider than an em.
  if (text.length * size <= room) return text;
  let width = 0;
  let cut = 0;
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    if (width + size <= room && (code & 0xfc00) !== 0xdc00) cut = i;
    width += characterWidth(code) * size;
    if (width > room) return `${text.slice(0, cut)}…`;
  }
  return text;
}
