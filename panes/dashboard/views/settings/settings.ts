import type { HostView } from '../../../../src/clients/shared/hosts.ts';
import { changesHostNames, changesHosts } from '../../../../src/clients/shared/live.ts';
import {
  CAP_KEYS,
  DEFAULT_KEYS,
  HOST_KEY,
  type Key,
  NOTICE_KEYS,
  offeredKeys,
  PROJECT_KEYS,
  TIER_KEY,
} from '../../../../src/clients/shared/setting-keys.ts';
import type { StreamedEvent } from '../../../../src/daemon/events.ts';
import { drawNamedTabs } from '../../chrome/header.ts';
import { KEYS } from '../../keys.ts';
import { type Live, liveCall } from '../../live.ts';
import { enginesOf } from '../../parts/engines.ts';
import { List } from '../../parts/list.ts';
import { cycle, sideways } from '../../parts/navigation.ts';
import { box, fill, inside, notice, rule } from '../../text/layout.ts';
import { fit, type Line, type Size, span } from '../../text/line.ts';
import { paragraphs } from '../../text/wrap.ts';
import { type Action, available, type Ui, type View } from '../../ui.ts';
import { APPEARANCE_KEYS } from './appearance.ts';
import { addHostRow, hostRow } from './hosts.ts';
import { botRows, engineRow, keyRow, type Row, tierRow } from './rows.ts';

const SECTIONS = ['engines', 'tiers', 'caps', 'project', 'phone', 'bots', 'looks', 'hosts'] as const;
type Section = (typeof SECTIONS)[number];

const NAME_WIDTH = 24;
const HELP_HEIGHT = 3;

export class SettingsView implements View {
  private readonly ui: Ui;
  private readonly home;
  private readonly project;
  private readonly tiers;
  private readonly bots;
  private readonly hostNames;
  private readonly hosts: Live<HostView[]>;
  private readonly list = new List<Row>();
  private section: Section = 'engines';

  constructor(ui: Ui) {
    this.ui = ui;
    const isChange = ({ type }: StreamedEvent) => type === 'config.changed' || type === 'project.added';
    this.home = liveCall(ui, 'config.layers', {}, isChange);
    this.project = liveCall(ui, 'config.layers', { folder: ui.folder }, isChange);
    this.bots = liveCall(ui, 'bots.status', {}, isChange);
    this.hostNames = liveCall(ui, 'config.hosts', {}, changesHostNames);
    this.hosts = liveCall(
      ui,
      'hosts.list',
      { env: ui.host.env },
      changesHosts(() => this.hosts.value),
    );
    this.tiers = liveCall(ui, 'engines.tiers', { env: ui.host.env }, isChange);
  }

  draw(size: Size): Line[] {
    const { width, height } = inside(size);
    const title = drawNamedTabs(SECTIONS, this.section, (name) => this.open(name));
    const rows = this.rows();
    this.list.items = typeof rows === 'string' ? [] : rows;
    if (typeof rows === 'string') return box(notice(rows, { width, height }), size, { title });

    const drawRow = ({ name, value }: Row) => [...fit([span(name)], NAME_WIDTH), value];
    const list = this.list.draw(
      { width, height: height - HELP_HEIGHT - 1 },
      drawRow,
      (row, wasCurrent) => wasCurrent && row.change(),
    );
    const help = fill(paragraphs(this.list.current?.help ?? '', width), { width, height: HELP_HEIGHT });
    return box([...list, rule(width), ...help], size, { title });
  }

  actions(): Action[] {
    const row = this.list.current;
    return available([
      ...sideways((step) => this.open(cycle(SECTIONS, this.section, step)), 'section', 'next section'),
      ...this.list.motions(),
      row && { keys: [...KEYS.enter, ...KEYS.open], label: 'Change it', hint: 'change', run: () => row.change() },
      row?.reset && { keys: KEYS.remove, label: 'Go back to its default', hint: 'default', run: () => row.reset?.() },
      {
        keys: KEYS.again,
        label: 'Look for engines again',
        hint: this.section === 'engines' ? 'look again' : undefined,
        run: () => enginesOf(this.ui).reload(),
      },
    ]);
  }

  private open(section: Section): void {
    this.section = section;
    this.list.items = [];
    this.list.index = 0;
  }

  /** The section's rows, or a text that says why there are none. */
  private rows(): Row[] | string {
    const { ui, section } = this;
    if (section === 'project' && ui.folder === undefined) return 'These belong to one project. Press P to choose it.';
    const live = section === 'project' ? this.project : this.home;
    const config = live.get();
    if (!config || live.fault) return live.fault ?? '';
    const added = section === 'project' || section === 'hosts' ? (this.hostNames.get() ?? []) : [];
    const of = (keys: Key[]) =>
      offeredKeys(keys, config, added).map((key) =>
        keyRow(ui, key, config, section === 'project' ? ui.folder : undefined),
      );
    if (section === 'engines')
      return [...of(DEFAULT_KEYS), ...(enginesOf(ui).get() ?? []).map((engine) => engineRow(ui, engine))];
    if (section === 'hosts') {
      const hosts = added.length > 0 ? (this.hosts.get() ?? []) : [];
      const usual = of([HOST_KEY]).map((row) => ({ ...row, name: 'host of new jobs' }));
      return [addHostRow(ui), ...usual, ...hosts.map((host) => hostRow(ui, host))];
    }
    if (section === 'bots') return (this.bots.get() ?? []).flatMap((status) => botRows(ui, status, config));
    if (section === 'tiers')
      return [...of([TIER_KEY]), ...(this.tiers.get() ?? []).map((tier) => tierRow(ui, tier, config))];
    return of({ caps: CAP_KEYS, project: PROJECT_KEYS, phone: NOTICE_KEYS, looks: APPEARANCE_KEYS }[section]);
  }
}
