#!/usr/bin/env node
const { existsSync } = require('node:fs');
const { dirname, join } = require('node:path');

const bundleIn = (root) => join(root, 'dist', 'cli.cjs');
const installed = bundleIn(dirname(__dirname));

if (existsSync(installed)) require(installed);
else
  void import('../scripts/package/from-source.js').then(async (from) =>
    require(bundleIn(await from.buildFromSource())),
  );
