// Commits and files travel between two repositories as git's own packs.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { Refusal } from '../../../lib/refusal.ts';
import { withFlushingGit } from '../durable.ts';
import { type Checkout, git } from '../run.ts';

/** Of what another machine sends at once. */
const LARGEST_PACK_BYTES = 4 * 1024 ** 3;

/** The type of each of these objects that the repository has. */
export async function typesOf(repo: Checkout, ids: string[]): Promise<Map<string, string>> {
  if (ids.length === 0) return new Map();
  const input = [...new Set(ids)].map((id) => `${id}\n`).join('');
  const listing = await git(repo, ['cat-file', '--batch-check=%(objectname) %(objecttype)'], { input });
  const pairs = listing.split('\n').map((line) => line.split(' ') as [string, string]);
  return new Map(pairs.filter(([, type]) => type !== 'missing'));
}

/** All that `wanted` needs and `known` does not hold. Undefined if that is sure to be nothing. */
export async function packOf(repo: Checkout, wanted: string[], known: string[]): Promise<Readable | undefined> {
  const had = new Set(known);
  const lacking = [...new Set(wanted)].filter((id) => !had.has(id));
  if (lacking.length === 0) return undefined;
  // A commit that is left out spares its files only if its tree is named too.
  const spared = [...(await typesOf(repo, known))].flatMap(([id, type], index) =>
    type === 'commit' && index < 20 ? [`^${id}`, `^${id}^{tree}`] : `^${id}`,
  );
  const child = spawn(
    'git',
    ['-C', repo.path, 'pack-objects', '--quiet', '--revs', '--stdout', '--delta-base-offset'],
    {
      env: repo.env,
      stdio: ['pipe', 'pipe', 'ignore'],
    },
  );
  child.on('error', (error) => child.stdout.destroy(error));
  child.stdin.on('error', () => {}).end([...lacking, ...spared, ''].join('\n'));
  return child.stdout;
}

/** With `isStrict`, git refuses a malformed object, a path like `.git`, and a link to an object that is not there. */
export async function takePack(repo: Checkout, pack: Readable, { isStrict }: { isStrict: boolean }): Promise<void> {
  const checks = isStrict ? ['--strict', `--max-input-size=${LARGEST_PACK_BYTES}`] : [];
  const command = (await countIn(pack)) < 100 ? ['unpack-objects', '-q'] : ['index-pack', '--stdin'];
  const child = spawn('git', ['-C', repo.path, ...command, ...checks], {
    env: withFlushingGit(repo.env),
    stdio: ['pipe', 'ignore', 'pipe'],
  });
  // git tells better than the pipe why it has stopped reading, and `pipeline` would destroy a stream that is yet to answer.
  pack.on('close', () => child.stdin.end()).pipe(child.stdin.on('error', () => {}));
  if (pack.destroyed) child.stdin.end();
  const [[exitCode], output] = await Promise.all([once(child, 'close'), text(child.stderr)]);
  pack.resume();
  if (exitCode !== 0)
    throw new Refusal('conflict', `git could not store what was sent, in ${repo.path}:\n${output.trim()}`);
}

/** How many objects a pack says that it has. As `git fetch` does, a few are stored loose. */
function countIn(pack: Readable): Promise<number> {
  return new Promise((resolve) => {
    function look(): void {
      const header: Buffer | null = pack.read(12);
      if (!header && !pack.destroyed) return;
      pack.off('readable', look).off('close', look);
      if (header) pack.unshift(header);
      resolve(header?.length === 12 ? header.readUInt32BE(8) : 0);
    }
    pack.on('readable', look).on('close', look);
    if (pack.destroyed) look();
  });
}
