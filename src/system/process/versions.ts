import { Refusal } from '../../lib/refusal.ts';
import { isOlder } from '../../lib/text/quantities.ts';
import type { Environment } from './environment.ts';
import { installCommand } from './install-command.ts';
import { runInTime } from './time-limit.ts';

/** `merge-tree --stdin` came with git 2.39, and the formats in our tmux.conf need tmux 3.2. */
const NEEDED = { git: { flag: '--version', oldest: '2.39' }, tmux: { flag: '-V', oldest: '3.2' } };

/** The version of the program on this PATH. One that is missing or too old is refused. */
export async function requireVersion(program: keyof typeof NEEDED, env: Environment): Promise<string> {
  const { flag, oldest } = NEEDED[program];
  const options = { env, extendEnv: false, cwd: '/', reject: false, timeout: 10_000 } as const;
  const { failed, code, stdout, stderr } = await runInTime(program, [flag], options);
  if (failed) {
    const cause = code === 'ENOENT' ? 'is not installed' : `does not run (${stderr})`;
    throw new Refusal('unavailable', `${program} ${cause}. Run: ${installCommand(program)}`);
  }
  const version = /\d+\.\d+\S*/.exec(stdout)?.[0] ?? stdout;
  if (!isOlder(version, oldest)) return version;
  throw new Refusal(
    'unavailable',
    `${program} ${version} is older than ${oldest}, which muxcrew needs. ${upgradeAdvice(program)}`,
  );
}

/** apt would install the same old version again. */
function upgradeAdvice(program: keyof typeof NEEDED): string {
  const usual = installCommand(program);
  if (!usual.includes('apt-get')) return `Run: ${usual}`;
  const conda = `conda install -c conda-forge ${program}`;
  return program === 'git'
    ? `On Ubuntu, run: sudo add-apt-repository ppa:git-core/ppa && sudo apt-get install git\nElsewhere: ${conda}`
    : `Run: ${conda}`;
}

const accepted = new Set<string | undefined>();

/** An old git would fail only when the work is handed in, and paid for. */
export async function requireRecentGit(env: Environment): Promise<void> {
  if (!accepted.has(env.PATH)) await requireVersion('git', env);
  accepted.add(env.PATH);
}
