import type { Command } from 'commander';
import { addCommand, type Session, subcommandsOf } from '../session.ts';

const load = () => import('../local/service.ts');

export function define(program: Command): void {
  const service = addCommand(
    program,
    'service',
    'keep the daemon running, under systemd or launchd',
    'service install',
  );
  const sub = subcommandsOf(service);
  sub('install', 'start the daemon at login, and again if it dies', 'install')
    .option('--print', 'only print the unit file')
    .handle(install);
  sub('uninstall', 'stop and remove the service; agents go on', 'uninstall').handle(uninstall);
  sub('run', 'what the service runs: keep a daemon up until told to stop', 'run')
    .option('--all', 'when told to stop, also stop the agents, tmux and Postgres')
    .handle(async (session, { all = false }: { all?: boolean }) =>
      (await import('../keep-daemon.ts')).keepDaemon(session, all),
    );
}

async function install(session: Session, { print }: { print?: boolean }): Promise<void> {
  const { installService, serviceOf } = await load();
  const { name, file, content, advice } = serviceOf(session.home);
  if (print) return session.print({ name, file, content }, () => content.trimEnd());
  await installService(session.home);
  await session.print({ name, file }, () => `The service ${name} runs, from ${file}\n${advice}`);
}

async function uninstall(session: Session): Promise<void> {
  const { name, file } = await (await load()).uninstallService(session.home);
  await session.print({ name, file }, () => `The service ${name} is removed. Agents at work go on.`);
}
