/**
 * Stand-ins, plugin libraries and the shipped RoI plugins, on a real GPU with TensorRT 10 or 11.
 * Needs nvcc, CMake, and a Python with torchvision.
 *   npm run test:gpu:plugins -- --tensorrt DIR [--jobs N] [--python PROGRAM]
 */
import { after, describe } from 'node:test';
import { rmSync } from 'node:fs';
import { releaseName } from '../../app/runtime/tensorrt/installations/installation.ts';
import { efficientNmsTests } from './plugins/efficient-nms.ts';
import { libraryTests } from './plugins/libraries.ts';
import { roiTests } from './plugins/roi.ts';
import { folder, installation, options } from './plugins/setting.ts';
import { standInTests } from './plugins/stand-ins.ts';

describe(`custom operators on ${releaseName(installation)}`, { concurrency: Number(options.jobs) }, () => {
  after(() => rmSync(folder, { recursive: true }));
  roiTests();
  efficientNmsTests();
  standInTests();
  libraryTests();
});
