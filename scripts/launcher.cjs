#!/usr/bin/env node
// Runs the bundle of the same name from V8's code cache. Another version of V8 ignores the cache and compiles as usual.
const { existsSync, readFileSync } = require('node:fs');
const { Script } = require('node:vm');

const whole = __filename.replace(/\.cjs$/, '');
const ofCommand = `${whole}-${process.argv[2]}`;
const name = existsSync(`${ofCommand}.bundle`) ? ofCommand : whole;
const filename = `${name}.bundle`;
const cachedData = readFileSync(`${name}.cache`);
new Script(readFileSync(filename, 'utf8'), { filename, cachedData }).runInThisContext()(require, __dirname);
