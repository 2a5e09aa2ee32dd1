// Preloaded into a daemon. While the file in TEST_CLOCK holds a time, that is the time.
const { readFileSync } = require('node:fs');

const RealDate = Date;
const now = () => RealDate.parse(readFileSync(process.env.TEST_CLOCK, 'utf8')) || RealDate.now();

globalThis.Date = new Proxy(RealDate, {
  construct: (target, args) => new target(...(args.length > 0 ? args : [now()])),
  get: (target, key) => (key === 'now' ? now : target[key]),
});
