import {
  describeEngines,
  describeHost,
  describeLoad,
  describeRemoval,
  FORCED_REMOVAL,
  faultsOf,
  type HostView,
  REMOVAL,
} from '../../../../src/clients/shared/hosts.ts';
import { Refusal } from '../../../../src/lib/refusal.ts';
import { pick } from '../../dialogs/picker.ts';
import { confirm, prompt, showText } from '../../dialogs/prompt.ts';
import { type Style, span } from '../../text/line.ts';
import type { Ui } from '../../ui.ts';
import type { Row } from './rows.ts';

const STYLES: Record<HostView['state'], Style> = { ready: 'good', connecting: 'faint', away: 'bad', draining: 'warn' };
const HOW_TO_ADD = 'A name and an address, like: box ssh://me@box, or: pool nomad://10.0.0.5:4646';

export function hostRow(ui: Ui, host: HostView): Row {
  const faults = host.kind === 'local' ? [] : faultsOf(host);
  const style = host.state === 'ready' && faults.length > 0 ? 'warn' : STYLES[host.state];
  const facts = [host.address ?? 'This machine', `engines: ${describeEngines(host)}`, describeLoad(host)];
  return {
    name: host.name,
    value: span(describeHost(host), style),
    help: [facts.filter(Boolean).join(' · '), ...faults].join('\n'),
    change: () => (host.kind === 'local' ? showHost(ui, host) : offerActions(ui, host)),
  };
}

export function addHostRow(ui: Ui): Row {
  function submit(typed: string): Promise<void> {
    const [name = '', address, slots, ...rest] = typed.trim().split(/\s+/);
    if (!address || rest.length > 0 || !/^\d*$/.test(slots ?? '')) throw new Refusal('invalid', HOW_TO_ADD);
    return add(ui, { name, address, slots: slots === undefined ? undefined : Number(slots) });
  }
  const help = `${HOW_TO_ADD}\nA number after them is how many agents may work there at once.`;
  return {
    name: 'Add a host',
    value: span('by SSH, or a Nomad pool', 'faint'),
    help: 'Runs jobs on another machine. It is checked, and a worker is installed there without root.',
    change: () => prompt(ui, { title: 'Add a host', help, purpose: 'new host', submit }),
  };
}

async function add(ui: Ui, host: { name: string; address: string; slots?: number }): Promise<void> {
  ui.say(`Checking ${host.address} …`);
  const added = await ui.call('hosts.add', host);
  ui.say(`${added.name} is ${added.state}.`);
}

function showHost(ui: Ui, host: HostView): void {
  const parts = [
    [host.address ?? 'This machine', describeHost(host), `Engines: ${describeEngines(host)}`],
    faultsOf(host),
    host.nodes.map(({ name, state }) => `${name}: ${state}`),
    host.jobs.map(({ id, state, title }) => `${id} · ${state} · ${title}`),
  ];
  showText(ui, host.name, parts.flatMap((lines) => lines.join('\n') || []).join('\n\n'));
}

function offerActions(ui: Ui, host: HostView): void {
  const { name, address, isDraining, state, slots } = host;
  const remove = (force: boolean) => () =>
    confirm(ui, `Remove ${name}${force ? ' by force' : ''}?`, force ? FORCED_REMOVAL : REMOVAL, async () =>
      ui.say(describeRemoval(await ui.call('hosts.remove', { name, force }))),
    );
  pick(ui, name, [
    { label: 'Show its jobs and faults', run: () => showHost(ui, host) },
    isDraining
      ? { label: 'Resume', note: 'it takes new jobs again', run: () => ui.call('hosts.resume', { name }) }
      : { label: 'Drain', note: 'no new job starts there', run: () => ui.call('hosts.drain', { name }) },
    { label: 'Check it again', run: () => add(ui, { name, address: address ?? '', slots: slots.max ?? undefined }) },
    { label: 'Remove', run: remove(false) },
    ...(state === 'away' || state === 'connecting'
      ? [{ label: 'Remove by force', note: 'it is gone for good', run: remove(true) }]
      : []),
  ]);
}
