// Runs the chaos run in a mount namespace of its own. There it has a disk to fill and to lose, and every process is one of its own.
import { randomInt } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { execa } from 'execa';

const { values } = parseArgs({
  options: {
    seed: { type: 'string', default: String(randomInt(1e6)) },
    jobs: { type: 'string', default: '200' },
    repositories: { type: 'string', default: '5' },
  },
});
if (process.getuid() !== 0) {
  console.error('The chaos run mounts a file system, which needs root. Run it with sudo, or in a virtual machine.');
  process.exit(1);
}
const folder = mkdtempSync(join(tmpdir(), 'mc-chaos-'));
const settings = { folder, ...Object.fromEntries(Object.entries(values).map(([name, text]) => [name, Number(text)])) };
const run = [process.execPath, '--import=tsx', join(import.meta.dirname, 'run.ts'), JSON.stringify(settings)];

const { failed, code } = await execa('unshare', ['--mount', ...run], {
  stdio: 'inherit',
  reject: false,
});
rmSync(folder, { recursive: true });
if (code === 'ENOENT') console.error('The chaos run needs Linux, with unshare.');
process.exitCode = failed ? 1 : 0;
