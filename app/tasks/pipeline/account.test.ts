import { expect, test } from 'vitest';
import { describeFixes } from './account.ts';

test('a fix that only its regions prove is not told as if the outputs agreed', () => {
  const told = (proof) =>
    describeFixes([{ kept: true, title: 'Mend', label: 'exact', proof, interfaceChanges: [] }])[0][1];
  expect(told({ outcome: 'proved' })).toBe('Mend (exact, proved on made-up inputs)');
  expect(told({ outcome: 'proved', byRegions: true })).toContain("the model's outputs differ");
});
