import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { execa } from 'execa';
import getPort from 'get-port';
import { expect, onTestFinished, test } from 'vitest';
import { findProgram } from '../../support/programs.ts';
import { useSandbox } from '../../support/use-sandbox.ts';

const KEYS = { MUXCREW_S3_ACCESS_KEY: 'test', MUXCREW_S3_SECRET_KEY: 'not-a-secret' };
const box = useSandbox({ env: KEYS });

async function startSeaweed() {
  const [data, identities] = [box.path('seaweed'), box.path('identities')];
  mkdirSync(data);
  writeFileSync(
    identities,
    JSON.stringify({
      identities: [
        {
          name: 'test',
          credentials: [{ accessKey: 'test', secretKey: KEYS.MUXCREW_S3_SECRET_KEY }],
          actions: ['Admin'],
        },
      ],
    }),
  );
  const ports = {};
  for (const part of ['master', 'volume', 'filer', 's3'])
    for (const kind of ['port', 'port.grpc']) ports[`${part}.${kind}`] = await getPort();
  const flags = {
    ...ports,
    dir: data,
    ip: '127.0.0.1',
    'ip.bind': '127.0.0.1',
    's3.config': identities,
    's3.port.iceberg': 0,
    'master.telemetry': false,
    'master.volumeSizeLimitMB': 8,
    'volume.max': 20,
  };
  const server = execa(
    findProgram('weed'),
    ['server', '-s3', ...Object.entries(flags).map(([name, value]) => `-${name}=${value}`)],
    { env: box.env, extendEnv: false, cwd: data, reject: false, killSignal: 'SIGKILL' },
  );
  onTestFinished(async () => void (server.kill() && (await server)));
  const address = `http://127.0.0.1:${ports['s3.port']}`;
  await Promise.race([
    expect.poll(() => fetch(address).then(({ status }) => status), { timeout: 90_000 }).toBe(403),
    server.then(({ stderr }) => expect.fail(stderr.slice(-2000))),
  ]);
  return address;
}

test('files go to a real S3 server, whose bucket is made; those in the home stay readable; wrong keys are named', async () => {
  const upload = (bytes) => box.api.call('wiki.upload', { name: 'a.bin', base64: bytes.toString('base64') });
  const download = async ({ address }) =>
    Buffer.from((await box.api.call('wiki.download', { id: address.split('/')[2] })).base64, 'base64');
  const [first, second] = [Buffer.from('at home'), Buffer.from([0, 255, 10, 13, 128])];
  const atHome = await upload(first);
  await box.json(['config', 'set', 'wiki.s3_url', `${await startSeaweed()}/muxcrew`]);
  const inBucket = await upload(second);
  expect([await download(atHome), await download(inBucket), readdirSync(box.home.wikiFiles).length]).toEqual([
    first,
    second,
    1,
  ]);

  await box.json(['down']);
  await box.json(['up'], { env: { MUXCREW_S3_SECRET_KEY: 'wrong' } });
  await expect(upload(second)).rejects.toThrow('403 SignatureDoesNotMatch');
});
