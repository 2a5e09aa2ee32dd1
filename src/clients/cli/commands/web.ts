import { spawn } from 'node:child_process';
import { pathToFileURL } from 'node:url';
import type { Command } from 'commander';
import { replaceFile } from '../../../system/home/durable.ts';
import { platform } from '../../../system/platform/platform.ts';
import { addCommand, type Session } from '../session.ts';

export function define(program: Command): void {
  addCommand(program, 'web', 'open the page in your browser, signed in', 'web')
    .option('--no-open', 'only print the link')
    .handle(web);
}

async function web(session: Session, { open }: { open: boolean }): Promise<void> {
  const offer = await session.call('devices.offer', { purpose: 'web' });
  if (offer.warning) session.tell(session.paint.yellow(offer.warning));
  await session.print(
    offer,
    () => `${offer.link}\n${session.paint.dim('That link signs one browser in, within ten minutes.')}`,
  );
  if (!open || session.isJson) return;
  const opener = session.env.BROWSER || platform.opener;
  // Other users can read a program's arguments, so the browser gets a private file that sends it on.
  replaceFile(session.home.signIn, `<!doctype html><meta http-equiv="refresh" content="0; url=${offer.link}">\n`);
  spawn(opener, [pathToFileURL(session.home.signIn).href], { detached: true, stdio: 'ignore' })
    .on('error', () => session.tell(`There is no ${opener} here, so open it yourself.`))
    .unref();
}
