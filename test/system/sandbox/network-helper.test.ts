import { execa } from 'execa';
import getPort from 'get-port';
import { expect, test } from 'vitest';
import { installed } from '../../../src/install.ts';
import { connectToLoopback } from '../../../src/system/sandbox/loopback.ts';
import { eventually, isAlive } from '../../support/sandbox.ts';

test('the helper ends with a parent that is killed before it has taken its sockets', async ({ onTestFinished }) => {
  const port = await getPort();
  const asksAndHangs = `
    const helper = child_process.fork(process.argv[1], { execArgv: [], stdio: ['ignore', 'ignore', 'ignore', 'ipc'] });
    for (const port of [0, ${port}]) helper.send({ id: port, verb: 'listen', port });
    fs.writeSync(1, String(helper.pid));
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);`;
  const parent = execa(process.execPath, ['-e', asksAndHangs, installed('dist', 'network-helper.cjs')], {
    reject: false,
  });
  const pid = Number(await new Promise((resolve) => parent.stdout.once('data', resolve)));
  onTestFinished(() => void (isAlive(pid) && process.kill(pid)));
  (await eventually(() => connectToLoopback(port).catch(() => undefined))).destroy();
  parent.kill('SIGKILL');
  await expect.poll(() => isAlive(pid), { timeout: 10_000 }).toBe(false);
});
