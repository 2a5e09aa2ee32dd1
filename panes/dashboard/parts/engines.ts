import type { Output } from '../../../src/clients/shared/client.ts';
import { Live } from '../live.ts';
import { type Span, span } from '../text/line.ts';
import type { Ui } from '../ui.ts';

export type Engine = Output<'engines.list'>[number];

/** Asking runs every CLI, so the answer is shared, and kept until the person asks again. */
class Engines extends Live<Engine[]> {
  override catchUp(): void {
    if (!this.value) super.catchUp();
  }
}

const known = new WeakMap<Ui, Engines>();

export function enginesOf(ui: Ui): Live<Engine[]> {
  const load = () => ui.call('engines.list', { env: ui.host.env });
  const engines = known.get(ui) ?? new Engines(ui, load, () => false);
  known.set(ui, engines);
  return engines;
}

export function drawStatus({ usable, installed, loggedIn, version, login }: Engine): Span {
  if (usable) return span(`✓ ${[version, login].filter(Boolean).join(' · ') || 'ready'}`, 'good');
  if (!installed) return span('– not installed', 'faint');
  return span(loggedIn === false ? '! not logged in' : '! cannot work', 'warn');
}
