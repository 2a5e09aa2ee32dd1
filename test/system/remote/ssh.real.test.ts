import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { parseAddress } from '../../../src/system/remote/address.ts';
import { shippedArchive } from '../../../src/system/remote/archive.ts';
import { sshRoute } from '../../../src/system/remote/ssh.ts';
import { startWorker, workerCommand } from '../../../src/system/remote/start-worker.ts';
import { eventually, Sandbox } from '../../support/sandbox.ts';
import { makeKey, SshHost } from '../../support/sshd.ts';
import { echoArchive, echoed } from './echo-worker.ts';

const box = new Sandbox();
afterAll(() => rmSync(box.root, { recursive: true }));

async function startHost(options) {
  const host = await SshHost.start(box, options);
  onTestFinished(() => host.close());
  return host;
}

const routeTo = (address) => sshRoute(parseAddress(address));

async function start(address, options) {
  const worker = await startWorker(routeTo(address), {
    homeId: 'h1',
    env: box.env,
    archive: echoArchive(),
    ...options,
  });
  onTestFinished(worker.close);
  return worker;
}

async function refusalOf(...args) {
  const error = await start(...args).catch((thrown) => thrown);
  expect(error.code).toBe('unavailable');
  return error.message;
}

test('a worker starts through a jump host, whatever login files print and the ssh config asks for', async () => {
  const [host, jump] = await Promise.all([startHost(), startHost({ alias: 'jump' })]);
  host.configure(`ProxyJump jump\nRemoteCommand false\nRequestTTY force\nLocalForward 127.0.0.1:${jump.port} 127.0.0.1:9
    ExitOnForwardFailure yes\nControlMaster auto\nControlPersist 60\nControlPath ${box.root}/master\nSendEnv SECRET_*\nSetEnv SET=1`);
  host.write('user/.bashrc', 'echo Welcome; echo warning >&2; printf "no line end"');
  const address = `${host.address}/~/it's ü!`;
  const worker = await start(address);
  expect(worker.home).toBe(`${host.home}/it's ü!/homes/h1`);
  expect(statSync(worker.home).mode & 0o777).toBe(0o700);
  const bytes = Buffer.concat([Buffer.from('\n~.'), randomBytes(1_000_000)]);
  expect((await echoed(worker, bytes)).equals(bytes)).toBe(true);
  expect(existsSync(`${box.root}/master`)).toBe(false);

  const args = ['a b', `'"$(id)\\n\n!`];
  for (const isTerminal of [false, true]) {
    const command = workerCommand(routeTo(address), worker, ['shell', ...args], { isTerminal });
    const env = { ...command.env, SECRET_KEY: 'dummy' };
    const { stdout, exitCode } = await box.exec(command.program, command.args, {
      env,
      input: isTerminal ? '' : 'typed',
    });
    const seen = JSON.parse(stdout.slice(stdout.indexOf('{')));
    expect([exitCode, seen.args, seen.input]).toEqual([7, args, isTerminal ? 'terminal' : 'typed']);
    expect([seen.env.MUXCREW_HOME, seen.env.USER, seen.env.SECRET_KEY, seen.env.SET]).toEqual([
      worker.home,
      host.user,
      undefined,
      undefined,
    ]);
  }
  await host.cutLinks();
  expect(await worker.closed).toContain('The connection to box ended');

  // The ssh for a jump host is not in batch mode, and would ask.
  const askpass = box.path('askpass');
  writeFileSync(askpass, `#!/bin/sh\ntouch ${askpass}.asked`, { mode: 0o755 });
  writeFileSync(jump.client.knownHosts, '');
  expect(await refusalOf(address, { env: { ...box.env, DISPLAY: ':9', SSH_ASKPASS: askpass } })).toContain(
    'is not known yet',
  );
  expect(existsSync(`${askpass}.asked`)).toBe(false);
});

test('each way in which ssh fails has its own message', async () => {
  const host = await startHost({ latencyMs: 0 });
  const known = readFileSync(host.client.knownHosts);
  const otherKey = await makeKey(box.path('key'));
  expect(await refusalOf(host.address, { env: { PATH: box.root } })).toContain('Install the OpenSSH client');
  // A name with an empty part is rejected without asking a name server.
  expect(await refusalOf('ssh://no..name')).toContain('The name no..name is not known');
  writeFileSync(host.client.knownHosts, '');
  expect(await refusalOf(host.address)).toMatch(/not known yet.*: ssh box$/);
  writeFileSync(host.client.knownHosts, `box ${otherKey}`);
  expect(await refusalOf(host.address)).toMatch(/has changed.*ssh-keygen -R 'box'/);
  writeFileSync(host.client.knownHosts, known);
  host.write('authorized-keys', otherKey);
  expect(await refusalOf(host.address)).toMatch(/accepts none of your keys.*ssh-copy-id box/);
  host.relay.freeze();
  expect(await refusalOf(host.address, { silenceMs: 300 })).toContain('said nothing');
  const timedOut = await box.exec('ssh', ['-o', 'ConnectTimeout=1', '-o', 'LogLevel=ERROR', 'box']);
  expect(routeTo(host.address).explain(timedOut.stderr)).toContain('does not answer');
  await host.stop();
  expect(await refusalOf(`${host.address}:${host.port}`)).toContain('refuses the connection');
});

test("Node is found by the login shell, and a missing or old one is named, as is a folder that can't be used", async () => {
  const host = await startHost({ programs: { node: undefined } });
  expect(await refusalOf(host.address)).toMatch(/has no Node.*Install Node/);
  const node = host.reachable(process.execPath);
  const older = host.write(
    'older.cjs',
    "for (const [at, key] of [[process, 'version'], [process.versions, 'node']])\n" +
      "Object.defineProperty(at, key, { value: '18.1.0' });",
  );
  writeFileSync(join(host.bin, 'node'), `#!/bin/sh\nexec ${node} -r ${older} "$@"`, { mode: 0o755 });
  host.write('user/.bash_profile', 'exit');
  host.write('user/.bashrc', 'case $- in *i*) exit ;; esac');
  expect(await refusalOf(host.address)).toContain('18.1.0, which is too old');
  await host.exec(`mkdir nvm; ln -s ${node} nvm/node`);
  host.write('user/.bash_profile', 'echo hello; sleep 600 & PATH=$HOME/nvm:$PATH');
  expect((await start(host.address)).node).toBe(node);

  expect(await refusalOf(`${host.address}${host.bin}/crew`)).toMatch(/EACCES.*Make that folder writable/);
  await host.exec('mkdir small; mount -t tmpfs -o size=64k,mode=777 none small', { asRoot: true });
  expect(await refusalOf(`${host.address}/~/small`, { archive: echoArchive('x'.repeat(100_000)) })).toContain(
    'disk is full',
  );
  expect(await host.exec('ls -A small/versions')).toMatchObject({ exitCode: 0, stdout: '' });
});

test('two connections install at once, and an old version stays for as long as it runs', async () => {
  const host = await startHost();
  const [old, twin] = await Promise.all([start(host.address), start(host.address)]);
  const versions = () => readdirSync(dirname(old.install)).sort();
  expect([twin.install, versions()]).toEqual([old.install, [echoArchive().digest]]);
  utimesSync(old.install, 0, 0);
  const archive = echoArchive('newer');
  await start(host.address, { archive });
  expect(versions()).toEqual([echoArchive().digest, archive.digest].sort());
  // This is all that ssh notices of a daemon that is killed.
  for (const worker of [old, twin]) worker.stream.end();
  await Promise.all([old.closed, twin.closed]);
  await eventually(() => !host.processes().some(({ command }) => command.includes(old.install)));
  await host.reboot();
  await start(host.address, { archive });
  expect(versions()).toEqual([archive.digest]);
});

test('the shipped worker needs no package on the host, and the sandbox works there', async () => {
  const host = await startHost();
  const { install } = await start(host.address, { archive: shippedArchive() });
  const modules = readdirSync(join(install, 'dist')).filter((name) =>
    /^(lazy-|chunk-|plugin\.js|opencode-bridge)/.test(name),
  );
  expect(modules.filter((name) => name.startsWith('lazy-')).length).toBeGreaterThanOrEqual(5);
  const plugin = host.write(
    'user/plugin.ts',
    "import { definePlugin } from 'muxcrew/plugin';\nexport default definePlugin({ n: 1 as number });",
  );
  const script = host.write(
    'user/load.mjs',
    `for (const name of ${JSON.stringify(modules)}) await import('${install}/dist/' + name);
    console.log(await (await import('${install}/dist/lazy-plugin-api-load.js')).loadPlugin('${plugin}'));`,
  );
  expect(await host.exec(`node ${script}`)).toMatchObject({ stderr: '', stdout: '{ n: 1 }' });
  // Without their arguments these fail, but only after all that they import was found.
  for (const name of [
    'worker.js',
    'tools.js',
    'plugin-thread.js',
    'opencode-host.mjs',
    'runner.cjs',
    'demo-agent.cjs',
    'network-helper.cjs',
  ])
    expect((await host.exec(`node ${install}/dist/${name}`)).stderr).not.toMatch(
      /MODULE_NOT_FOUND|SyntaxError|Dynamic require|\.cache'/,
    );
  expect(await host.exec('bwrap --unshare-all --ro-bind / / --proc /proc --dev /dev id -un')).toMatchObject({
    stdout: host.user,
  });
});
