import { Argument, type Command } from 'commander';
import { NOTICE_TIMES, type NoticeTime } from '../../../core/config/notices.ts';
import { wrap } from '../../../lib/text/clip.ts';
import { oneLine } from '../../../lib/text/visible.ts';
import { timeSince } from '../../shared/print.ts';
import { addCommand, type Session, subcommandsOf } from '../session.ts';
import { printTable } from '../views/table.ts';

const UNREACHABLE =
  'The page listens on this machine only, so a phone reaches that address only through a tunnel. With Tailscale or a TLS proxy in front, run: muxcrew config set web.url ADDRESS';

const PUSH_CHOICES = {
  now: 'is told of a decision at once',
  wait: 'is told of a decision that is still open after the wait',
  off: 'gets no more notifications',
};

export function define(program: Command): void {
  const phone = addCommand(
    program,
    'phone',
    'show a QR code that signs a phone in to the page',
    'phone',
    'phone ls',
  ).handle(pair);
  const sub = subcommandsOf(phone);
  sub('ls', 'list the devices that are signed in', 'ls').handle(list);
  sub('rename <device> <name>', 'name one; its answers go under that name', 'rename k3fa "My phone"').handle(rename);
  sub('revoke <device>', 'sign one out, at once', 'revoke k3fa').handle(revoke);
  sub('push <device>', 'choose when its notifications come, or turn them off', 'push k3fa now')
    .addArgument(new Argument('<when>').choices([...NOTICE_TIMES, 'off']))
    .handle(choosePush);
  sub('notify [device]', 'send a test notice to one device, or to all, ntfy and the webhook', 'notify').handle(notify);
}

async function pair(session: Session): Promise<void> {
  const { paint, output, env } = session;
  const offer = await session.call('devices.offer', { purpose: 'phone' });
  const { link, code, isReachable, warning } = offer;
  await session.print(offer, async () => {
    const { drawQr } = await import('../local/qr.ts');
    const cautions = [!isReachable && UNREACHABLE, warning].flatMap((text) => (text ? paint.yellow(wrap(text)) : []));
    const lines = [
      drawQr(link, output.isTTY && !env.NO_COLOR),
      link,
      `Or type the code on the page: ${paint.bold(code)}. It works once, for ten minutes.`,
    ];
    return [...lines, ...cautions].join('\n');
  });
}

async function list(session: Session): Promise<void> {
  const devices = await session.call('devices.list', {});
  const ago = (moment: string) => `${timeSince(moment)} ago`;
  const rows = devices.map(({ id, name, createdAt, usedAt, push, pushFault }) => [
    id,
    name,
    ago(createdAt),
    ago(usedAt),
    pushFault ? `${push}: ${pushFault}` : push,
  ]);
  const columns = ['ID', 'NAME', 'PAIRED', 'USED', 'PUSH'];
  await printTable(session, devices, columns, rows, 'No device is signed in.');
}

async function rename(session: Session, id: string, name: string): Promise<void> {
  const device = await session.call('devices.rename', { id, name });
  await session.print(device, () => `${device.id} is now ${oneLine(device.name)}.`);
}

async function revoke(session: Session, id: string): Promise<void> {
  const device = await session.call('devices.revoke', { id });
  await session.print(device, () => `${oneLine(device.name)} is signed out.`);
}

async function choosePush(session: Session, id: string, when: NoticeTime | 'off'): Promise<void> {
  const device = await session.call('push.choose', { id, when });
  await session.print(device, () => `${oneLine(device.name)} ${PUSH_CHOICES[when]}.`);
}

async function notify(session: Session, deviceId: string | undefined): Promise<void> {
  const targets = await session.call('notices.test', { deviceId });
  await session.print(targets, () => `Sent to: ${targets.join(', ')}`);
}
