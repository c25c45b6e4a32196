/** Names the folder, the CMake target and the library, so it keeps only what is safe in all three. */
export function pluginProjectName(op: string): string {
  const words = op.toLowerCase().match(/[a-z\d]+/g) ?? ['custom'];
  return `${words.join('_').slice(0, 60)}_plugin`;
}
