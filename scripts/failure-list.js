// A reporter for Vitest. The browser tests print pages after it, so `npm test` names its failures again at the end.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './setup/steps.js';

export const FAILURE_LIST = join(root, 'node_modules', '.unit-failures.txt');

const lineOf = (place, [error]) => `  ${place}: ${error.message.split('\n')[0]}\n`;

function failuresIn(module) {
  const file = module.relativeModuleId;
  const named = (part) => `${file} > ${part.fullName}`;
  const parts = [
    [file, module.errors()],
    ...Array.from(module.children.allSuites(), (suite) => [named(suite), suite.errors()]),
    ...Array.from(module.children.allTests('failed'), (test) => [named(test), test.result().errors]),
  ];
  return parts.filter(([, errors]) => errors.length > 0).map((part) => lineOf(...part));
}

export default class FailureList {
  onTestRunEnd(modules, unhandledErrors) {
    const unhandled = unhandledErrors.map((error) =>
      lineOf(`Unhandled in ${error.VITEST_TEST_PATH ?? 'Vitest'}`, [error]),
    );
    writeFileSync(FAILURE_LIST, [...modules.flatMap(failuresIn), ...unhandled].join(''));
  }
}
