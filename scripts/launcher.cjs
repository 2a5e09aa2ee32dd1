#!/usr/bin/env node
// Runs the bundle of the same name from V8's code cache. Another version of V8 ignores the cache and compiles as usual.
const { readFileSync } = require('node:fs');
const { Script } = require('node:vm');

const filename = __filename.replace(/cjs$/, 'bundle');
const cachedData = readFileSync(__filename.replace(/cjs$/, 'cache'));
new Script(readFileSync(filename, 'utf8'), { filename, cachedData }).runInThisContext()(require, __dirname);
