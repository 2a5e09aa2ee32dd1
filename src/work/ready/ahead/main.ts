// The process that runs a ready worktree's set-up or teardown. It reads its order, and prints how that went.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { constants, setPriority } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { orUndefined } from '../../../lib/or-undefined.ts';
import { readIfFile } from '../../../lib/read-if-file.ts';
import { messageOf } from '../../../lib/refusal.ts';
import { asWorktree } from '../../../system/git/checkpoints/snapshot.ts';
import { noteWhatItMakes } from '../../../system/git/own-changes.ts';
import { git, splitNul } from '../../../system/git/run.ts';
import { sizeOf } from '../../../system/home/size.ts';
import type { Environment } from '../../../system/process/environment.ts';
import { FAMILY_VARIABLE, findFamily } from '../../../system/process/family.ts';
import { environmentIn } from '../../../system/process/worktree-environment.ts';
import { Sandbox } from '../../../system/sandbox/sandbox.ts';
import { askedOfGit } from './git-calls.ts';
import type { Order, Outcome } from './order.ts';
import { shareBlocks } from './share-blocks.ts';
import { watchUse } from './used-files.ts';

const TAIL_BYTES = 2000;

const { order, env, folder } = (await json(process.stdin)) as { order: Order; env: Environment; folder: string };
const { isolation, setup } = order;
// A job may be waiting for a teardown.
if (setup) {
  setPriority(constants.priority.PRIORITY_BELOW_NORMAL);
  // Desktop Linux shares the processors between sessions first, and this process leads its own.
  orUndefined(() => writeFileSync('/proc/self/autogroup', String(constants.priority.PRIORITY_BELOW_NORMAL)));
}
const own = { ...order.variables, PWD: isolation.worktree };
const worktree = { path: isolation.worktree, env };
const marker = `${env[FAMILY_VARIABLE]}-command`;
const askAboutHost = async () => 'a ready worktree has no job yet that could ask';
const sandbox = order.sandbox && new Sandbox(order.sandbox, { folder, env: { ...env, ...own }, askAboutHost });

async function runCommand(more: Environment = {}): Promise<string | undefined> {
  const warnings: string[] = [];
  const loaded = await environmentIn({ ...env, ...own }, isolation, (text) => warnings.push(text), sandbox);
  // It would run with other tools than the job's.
  if (setup && warnings.length > 0) return warnings.join(' ');
  const inside = { ...loaded, ...own, ...more, [FAMILY_VARIABLE]: marker };
  const shell = ['/bin/sh', '-c', order.command];
  const [program = '', ...args] = sandbox?.command(shell) ?? shell;
  const log = openSync(join(folder, 'output'), 'w', 0o600);
  const [code] = await once(
    spawn(program, args, {
      cwd: worktree.path,
      env: sandbox?.carrying(sandbox.environmentFrom(inside)) ?? inside,
      stdio: ['ignore', log, log],
    }),
    'exit',
  ).finally(() => closeSync(log));
  if (code !== 0) return `exit code ${code}: ${readFileSync(join(folder, 'output')).subarray(-TAIL_BYTES)}`;
  // A job would have been asked, and a set-up may go on without what it could not get.
  return sandbox?.refusals() || undefined;
}

async function runSetup(): Promise<Outcome> {
  const trace = join(sandbox?.temporary ?? folder, 'git-trace');
  const [listing, head] = await Promise.all([git(worktree, ['ls-files', '-z']), git(worktree, ['rev-parse', 'HEAD'])]);
  const { fault, paths } = await noteWhatItMakes(
    asWorktree(worktree),
    async () => {
      const usedPaths = watchUse(worktree.path, splitNul(listing));
      const result = { fault: await runCommand({ GIT_TRACE2_EVENT: trace }), paths: usedPaths() };
      await sandbox?.syncGit();
      return result;
    },
    (result) => !result.fault,
  );
  if (fault) return { fault };
  const asked = askedOfGit(String(readIfFile(trace)), worktree.path);
  const need =
    (asked === 'branch' && "it asks for its branch's name") ||
    (findFamily({ marker }).length > 0 && 'it leaves a process running') ||
    ((await git(worktree, ['rev-parse', 'HEAD'])) !== head && 'it makes a commit');
  return need ? { fault: need, needsItsJob: true } : { paths: asked === 'commit' ? null : paths };
}

async function finishSetup(twin: string | undefined): Promise<number> {
  // The files' times have changed, so git would read each of them at every call.
  await git(worktree, ['update-index', '-q', '--refresh']).catch(() => {});
  const ignored = await git(worktree, ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory']);
  const paths = splitNul(ignored).map((path) => path.replace(/\/$/, ''));
  if (twin) shareBlocks(worktree.path, twin, paths);
  return sizeOf(worktree.path);
}

async function carryOut(): Promise<Outcome> {
  const outcome = await Promise.resolve(sandbox?.ready)
    .then(async (): Promise<Outcome> => (setup ? runSetup() : { fault: await runCommand() }))
    .finally(() => sandbox?.close());
  return setup && !outcome.fault ? { ...outcome, bytes: await finishSetup(setup.twin) } : outcome;
}

const outcome = await carryOut().catch((error) => ({ fault: messageOf(error) }));
process.stdout.write(JSON.stringify(outcome), () => process.exit());
