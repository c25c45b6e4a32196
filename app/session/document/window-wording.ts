/** Advice names commands and flags. A window has buttons and forms for the same things. */
import type { CheckResult } from '../../tasks/check/result/contract.ts';

const IN_A_WINDOW: readonly [RegExp, string][] = [
  [/(^|\. )Run "trtscope fix"/g, '$1Apply the fix'],
  [/run "trtscope fix"/g, 'apply the fix'],
  [/(^|\. )"trtscope fix"/g, '$1A fix'],
  [/"trtscope fix"/g, 'a fix'],
  [/ \(("trtscope cut"|--ops|--staticPlugins|--allow-folder)\)/g, ''],
  [/,? with --optShapes( alone)?/g, ' in the export form'],
  [
    /Check and build with --stronglyTyped/,
    'Turn on Strongly typed network, under Model > Parser flags and log',
  ],
  [/--minShapes, --optShapes and --maxShapes/g, 'the sizes'],
];

function reword(text: string): string {
  return IN_A_WINDOW.reduce((result, [pattern, words]) => result.replace(pattern, words), text);
}

export function wordedForWindow(result: CheckResult): CheckResult {
  const reworded = <T extends { advice: string }>(items: readonly T[]) =>
    items.map((item) => ({ ...item, advice: reword(item.advice) }));
  return {
    ...result,
    blockers: reworded(result.blockers),
    causes: reworded(result.causes),
    build: { ...result.build, reason: reword(result.build.reason) },
  };
}
