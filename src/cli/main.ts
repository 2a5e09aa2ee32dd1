import { Command, CommanderError } from 'commander';
import { isDisconnected } from '../api/transport.ts';
import { VERSION } from '../install.ts';
import { messageOf } from '../refusal.ts';
import { printable } from '../text/printable.ts';

/** In the order of `--help`. Only the command that is run gets loaded. */
const COMMANDS: Record<string, () => Promise<{ define(program: Command): void }>> = {
  dashboard: () => import('./commands/dashboard.ts'),
  run: () => import('./commands/run.ts'),
  ls: () => import('./commands/ls.ts'),
  show: () => import('./commands/show.ts'),
  attach: () => import('./commands/attach.ts'),
  log: () => import('./commands/log.ts'),
  wait: () => import('./commands/wait.ts'),
  say: () => import('./commands/say.ts'),
  comment: () => import('./commands/comment.ts'),
  interrupt: () => import('./commands/interrupt.ts'),
  takeover: () => import('./commands/takeover.ts'),
  cancel: () => import('./commands/cancel.ts'),
  start: () => import('./commands/start.ts'),
  move: () => import('./commands/move.ts'),
  retry: () => import('./commands/retry.ts'),
  edit: () => import('./commands/edit.ts'),
  inbox: () => import('./commands/inbox.ts'),
  approve: () => import('./commands/approve.ts'),
  deny: () => import('./commands/deny.ts'),
  answer: () => import('./commands/answer.ts'),
  diff: () => import('./commands/diff.ts'),
  merge: () => import('./commands/merge.ts'),
  discard: () => import('./commands/discard.ts'),
  restore: () => import('./commands/restore.ts'),
  review: () => import('./commands/review.ts'),
  radar: () => import('./commands/radar.ts'),
  resolve: () => import('./commands/resolve.ts'),
  checkpoints: () => import('./commands/checkpoints.ts'),
  undo: () => import('./commands/undo.ts'),
  rewind: () => import('./commands/rewind.ts'),
  revert: () => import('./commands/revert.ts'),
  compare: () => import('./commands/compare.ts'),
  pick: () => import('./commands/pick.ts'),
  preview: () => import('./commands/preview.ts'),
  pr: () => import('./commands/pr.ts'),
  github: () => import('./commands/github.ts'),
  gc: () => import('./commands/gc.ts'),
  team: () => import('./commands/team.ts'),
  spawn: () => import('./commands/spawn.ts'),
  workflow: () => import('./commands/workflow.ts'),
  init: () => import('./commands/init.ts'),
  chat: () => import('./commands/chat.ts'),
  research: () => import('./commands/research.ts'),
  search: () => import('./commands/search.ts'),
  index: () => import('./commands/index.ts'),
  map: () => import('./commands/map.ts'),
  space: () => import('./commands/space.ts'),
  wiki: () => import('./commands/wiki.ts'),
  routine: () => import('./commands/routine.ts'),
  agent: () => import('./commands/agent.ts'),
  skill: () => import('./commands/skill.ts'),
  brain: () => import('./commands/brain.ts'),
  app: () => import('./commands/app.ts'),
  plugin: () => import('./commands/plugin.ts'),
  spend: () => import('./commands/spend.ts'),
  queue: () => import('./commands/queue.ts'),
  project: () => import('./commands/project.ts'),
  engines: () => import('./commands/engines.ts'),
  models: () => import('./commands/models.ts'),
  tiers: () => import('./commands/tiers.ts'),
  mcp: () => import('./commands/mcp.ts'),
  web: () => import('./commands/web.ts'),
  phone: () => import('./commands/phone.ts'),
  bot: () => import('./commands/bot.ts'),
  config: () => import('./commands/config.ts'),
  up: () => import('./commands/up.ts'),
  down: () => import('./commands/down.ts'),
  status: () => import('./commands/status.ts'),
  doctor: () => import('./commands/doctor.ts'),
  tour: () => import('./commands/tour.ts'),
  demo: () => import('./commands/demo.ts'),
};

const WRONG_USAGE = 2;

async function main(): Promise<void> {
  const program = new Command('muxcrew')
    .description('Run many coding agents at once, each in its own tmux window and git worktree.')
    .version(VERSION)
    .option('--json', 'print data as JSON on stdout, and the rest on stderr')
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('Add --help to see how it is used.')
    .addHelpText(
      'after',
      '\nExamples:\n  muxcrew run "fix the failing test"\n  muxcrew -p "fix the failing test"    # for a script: prints the result',
    )
    .exitOverride();
  const typed = process.argv.slice(2);
  const args = typed.every((arg) => ['--json', '--all', '-a'].includes(arg))
    ? ['dashboard', ...typed]
    : ['-p', '--print'].includes(typed[0] ?? '')
      ? ['run', ...typed]
      : typed;
  const [name = ''] = args;
  const needed = Object.hasOwn(COMMANDS, name) ? [name] : Object.keys(COMMANDS);
  for (const one of needed) (await COMMANDS[one]?.())?.define(program);
  await program.parseAsync(args, { from: 'user' });
}

// `muxcrew log JOB | head` is no fault.
process.stdout.on('error', () => process.exit());

main().catch((error) => {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : WRONG_USAGE;
    return;
  }
  const lost = 'The daemon went away before it answered. Agents go on; see what happened with: muxcrew ls';
  process.stderr.write(`muxcrew: ${isDisconnected(error) ? lost : printable(messageOf(error))}\n`);
  process.exitCode = 1;
});
