#!/usr/bin/env node
// Runs the bundle of the same name from V8's code cache. Another version of V8 ignores the cache and compiles as usual.
const { existsSync, readFileSync } = require('node:fs');
const { Script } = require('node:vm');

const whole = __filename.replace(/\.cjs$/, '');
const ofCommand = `${whole}-${process.argv[2]}`;
const name = existsSync(`${ofCommand}.bundle`) ? ofCommand : whole;
const filename = `${name}.bundle`;
const cachedData = readFileSync(`${name}.cache`);

// Each of these takes a millisecond or two to load, and most starts use few of them.
const SELDOM_USED = /^node:(child_process|crypto|os|readline|worker_threads|\w+\/\w+)$/;
const atFirstUse = (id) => Object.create(new Proxy({}, { get: (_, key) => require(id)[key] }));
const load = (id) => (SELDOM_USED.test(id) ? atFirstUse(id) : require(id));

new Script(readFileSync(filename, 'latin1'), { filename, cachedData }).runInThisContext()(load, __dirname);
