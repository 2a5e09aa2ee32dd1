import { drawTabs } from '../../chrome/header.ts';
import { Live } from '../../live.ts';
import { keepLast } from '../../parts/keep-last.ts';
import { List } from '../../parts/list.ts';
import { cycle, sideways } from '../../parts/motion.ts';
import { Pager } from '../../parts/pager.ts';
import { box, facts, inside, notice } from '../../text/layout.ts';
import { fit, type Line, type Size, span } from '../../text/line.ts';
import { markdown } from '../../text/markdown.ts';
import { listAndDetail } from '../../text/split.ts';
import type { Action, Ui, View } from '../../ui.ts';
import { type Item, SECTIONS, type Section } from './sections.ts';

const NAMES = Object.keys(SECTIONS);
const NAME_WIDTH = 18;

/** What agents are and know: their files, the skills, the brain and their memories. */
export class LibraryView implements View {
  private readonly ui: Ui;
  private name = 'agents';
  private items: Live<Item[]>;
  private list = new List<Item>();
  private readonly pageOf = keepLast((_id: string) => new Pager());
  private readonly linesOf = keepLast((item: Item, width: number) => [
    ...facts(item.facts, width),
    ...(item.facts.length > 0 ? [[]] : []),
    ...markdown(item.text, width),
  ]);

  constructor(ui: Ui) {
    this.ui = ui;
    this.items = this.follow();
  }

  draw(size: Size): Line[] {
    const { list } = this;
    const items = this.items.get();
    list.replace(items ?? [], ({ id }) => id);
    const title = drawTabs(NAMES.map((name) => ({ name, isShown: name === this.name, open: () => this.open(name) })));
    const { current } = list;
    if (!current)
      return box(notice(this.items.fault ?? (items ? this.section.whenEmpty : ''), inside(size)), size, { title });

    const row = ({ name, gist, isBroken }: Item) => [
      ...fit([span(name, isBroken ? 'bad' : 'strong')], NAME_WIDTH),
      span(gist.slice(0, 300), isBroken ? 'bad' : 'plain'),
    ];
    const pager = this.pageOf(current.id);
    return listAndDetail(
      size,
      list.items.length,
      (part) => box(list.draw(inside(part), row), part, { title, foot: list.position() }),
      (part) =>
        box(pager.draw(this.linesOf(current, inside(part).width), inside(part)), part, {
          title: [span(current.name, 'strong')],
          foot: pager.position(),
        }),
    );
  }

  actions(): Action[] {
    const { current } = this.list;
    return [
      ...sideways((step) => this.open(cycle(NAMES, this.name, step)), 'section', 'next section'),
      ...(current ? this.pageOf(current.id).pageKeys() : []),
      ...this.list.motions(),
      ...this.section.actions(this.ui),
      ...(current?.edit
        ? [{ keys: ['e', 'enter'], label: 'Edit it in $EDITOR', hint: 'edit', run: current.edit }]
        : []),
      ...(current?.remove ? [{ keys: ['x'], label: 'Remove it', hint: 'remove', run: current.remove }] : []),
    ];
  }

  private get section(): Section {
    return SECTIONS[this.name] as Section;
  }

  private open(name: string): void {
    this.name = name;
    this.items = this.follow();
    this.list = new List();
  }

  private follow(): Live<Item[]> {
    const { section } = this;
    return new Live(
      this.ui,
      () => section.load(this.ui),
      (event) => /^(library|config)\./.test(event.type) || (event.type === 'job.state' && event.state === 'done'),
    );
  }
}
