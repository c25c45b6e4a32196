/** A C++ string literal of the text's UTF-8 bytes. Only harmless ASCII stays as it is, so nothing can end the literal. */
export function cppString(text: string): string {
  const characters = [...new TextEncoder().encode(text)].map((byte) => {
    const character = String.fromCharCode(byte);
    return /[\w .,:/()-]/.test(character) ? character : `\\${byte.toString(8).padStart(3, '0')}`;
  });
  return `"${characters.join('')}"`;
}
