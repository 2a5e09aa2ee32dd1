import { expect, test } from 'vitest';
import { coversHost, hostKey } from '../../../src/system/sandbox/hosts.ts';
import { hostsIn } from '../../../src/system/sandbox/registries.ts';

test.for([
  ['registry=https://user:p%40ss@npm.example.com/repo/\r\n', ['npm.example.com']],
  ['\uFEFF@corp:registry = "http://NPM.example.com:4873"', ['npm.example.com:4873']],
  ['distributionUrl=https\\://dist.example.com/gradle.zip', ['dist.example.com']],
  ['# index-url = https://old.example.com\n; https://older.example.com', []],
  ['"resolved": "http://127.0.0.1:4873/a.tgz"', ['localhost:4873']],
])('the registries in %j', ([text, hosts]) => {
  expect(hostsIn(text)).toEqual(hosts);
});

test.for([
  ['example.com', 'EXAMPLE.com.', 443, true],
  ['example.com', 'example.com', 22, false],
  ['example.com', 'evil-example.com', 443, false],
  ['*.example.com', 'a.b.example.com', 80, true],
  ['*.example.com', 'badexample.com', 80, false],
  ['127.0.0.1:5432', 'localhost', 5432, true],
  ['localhost:5432', 'localhost', 5433, false],
])('%s for %s on port %i: %s', ([entry, host, port, isCovered]) => {
  expect(coversHost(entry, hostKey(host, port))).toBe(isCovered);
});
