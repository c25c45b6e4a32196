#!/usr/bin/env node
// CommonJS, since starting Node's loader of ES modules takes a tenth of a short command's time.
const { existsSync } = require('node:fs');
const { dirname } = require('node:path');
const { bundleIn, runBundle } = require('./bundle-loader.js');

const root = dirname(__dirname);

if (existsSync(bundleIn(root))) runBundle(root);
else
  void import('../scripts/package/from-source.js').then(async (from) =>
    runBundle(await from.buildFromSource()),
  );
