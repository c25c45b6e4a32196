function complaintAbout(text: string): string | null {
  try {
    JSON.parse(text);
    return null;
  } catch (error) {
    return (error as Error).message;
  }
}

/** What is wrong with a JSON text, with its line and column. Null when nothing is. */
export function findJsonFault(text: string): string | null {
  const complaint = complaintAbout(text);
  if (complaint === null) return null;
  const stated = /^(.*?)(?: in JSON)? at position (\d+)/s.exec(complaint);
  const isStray = (prefix: string) => complaintAbout(prefix)?.startsWith('Unexpected token') ?? false;
  let position = Number(stated?.[2] ?? text.length);
  let reason = stated?.[1] ?? complaint;
  if (!stated && isStray(text)) {
    // V8 gives no position for a stray character, so the shortest text that has one is searched for.
    for (let sound = 0; sound < position;) {
      const middle = (sound + position) >> 1;
      if (isStray(text.slice(0, middle + 1))) position = middle;
      else sound = middle + 1;
    }
    reason = `Unexpected ${JSON.stringify(text[position])}`;
  }
  const lines = text.slice(0, position).split(/\r\n?|\n/);
  return `${reason} at line ${lines.length}, column ${lines.at(-1)!.length + 1}`;
}
