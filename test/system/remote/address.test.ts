import { expect, test } from 'vitest';
import { parseAddress } from '../../../src/system/remote/address.ts';

test.each([
  ['ssh://box', { kind: 'ssh', host: 'box', user: undefined, port: undefined, folder: '~/.muxcrew-worker' }],
  [
    'ssh://ann@corp@Box.lan:2222/srv/my work/',
    { user: 'ann@corp', host: 'Box.lan', port: 2222, folder: '/srv/my work' },
  ],
  ['ssh://[::1]:22/~/crew', { host: '::1', port: 22, folder: '~/crew' }],
  ['nomad://', { kind: 'nomad', server: undefined, cpu: 1000, memory: 2048 }],
  ['nomad://?pool=agents&memory=4096', { server: undefined, pool: 'agents', memory: 4096 }],
  ['nomad://[::1]?tls=true&class=big', { server: 'https://[::1]:4646', class: 'big' }],
])('%s is read', (text, address) => expect(parseAddress(text)).toMatchObject(address));

test.each([
  ['box', 'An address is ssh://'],
  ['ssh://', 'needs a host'],
  ['ssh://-oProxyCommand=x', 'needs a host'],
  ['ssh://a$(b)', 'needs a host'],
  ['ssh://-l@box', 'A user name'],
  ['ssh://ann:hunter2@box', 'cannot hold a password'],
  ['ssh://box:0', 'from 1 to 65535'],
  ['ssh://box/~', 'a folder of its own'],
  ['ssh://box/a/../b', 'a folder of its own'],
  ['ssh://box?x=1', 'takes no options'],
  [`ssh://${'a'.repeat(500)}`, 'at most 500'],
  ['nomad://?token=hunter2', 'NOMAD_TOKEN'],
  ['nomad://?memroy=1', 'no option "memroy"'],
  ['nomad://?memory=2G', 'in MB'],
  ['nomad://?pool=a&pool=b', 'twice'],
  ['nomad://?tls=true', 'needs a host'],
])('%.30s is refused', (text, words) => {
  const said = expect.stringContaining(words);
  expect(() => parseAddress(text)).toThrow(expect.objectContaining({ code: 'invalid', fields: { address: said } }));
  expect(() => parseAddress(text)).not.toThrow('hunter2');
});
