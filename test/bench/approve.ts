import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { watch } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Project } from '../support/project.ts';
import { CLI } from '../support/sandbox.ts';
import { alternate, report, timed } from './report.ts';

const ROUNDS = 41;

/** From the start of the command until the agent has made the edit that it asked for. */
export async function benchApprove(box) {
  const project = await Project.create(box);
  const edits = Array.from({ length: ROUNDS + 1 }, (_, index) => ({ write: `${index}.txt`, content: 'text' }));
  const job = await project.run(edits, ['--mode', 'reviewed']);
  const node = (...args) => once(spawn(process.execPath, args, { cwd: project.path, env: box.env }), 'exit');
  let asked: { id: string };

  const bare = async () => {
    asked = await box.decision(job);
    // The checkpoint of the last edit would slow down whichever contender came next.
    await sleep(500);
    return timed(() => node('-e', '0'));
  };
  const approve = async () => {
    const watcher = watch(job.worktree);
    const startedAt = performance.now();
    const exited = node(CLI, 'approve', asked.id);
    await once(watcher, 'change');
    const ms = performance.now() - startedAt;
    watcher.close();
    await exited;
    return ms;
  };
  const [floor, ms] = await alternate(ROUNDS, bare, approve);
  report(
    'approve to the edit',
    ms / floor,
    '×',
    { atMost: 2.5 },
    `${ms.toFixed(0)} ms, node -e 0 ${floor.toFixed(0)} ms`,
  );
}
