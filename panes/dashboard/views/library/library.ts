import { drawNamedTabs } from '../../chrome/header.ts';
import { KEYS } from '../../keys.ts';
import { Live } from '../../live.ts';
import { List } from '../../parts/list.ts';
import { memoizeLast } from '../../parts/memoize.ts';
import { cycle, sideways } from '../../parts/navigation.ts';
import { Pager } from '../../parts/pager.ts';
import { Search } from '../../parts/search.ts';
import { box, facts, inside, notice } from '../../text/layout.ts';
import { fit, type Line, type Size, span } from '../../text/line.ts';
import { markdown } from '../../text/markdown.ts';
import { listAndDetail } from '../../text/split.ts';
import { type Action, available, type Ui, type View } from '../../ui.ts';
import type { Detail, Item, Section, SectionGroup } from './section.ts';

const NAME_WIDTH = 18;
const CHOOSE_PROJECT = 'These belong to one project. Press P to choose it.';

/** Lists in sections, each row with a text beside it. */
export class LibraryView implements View {
  private readonly ui: Ui;
  private readonly group: SectionGroup;
  private readonly names: string[];
  private name: string;
  private items: Live<Item[]>;
  private list = new List<Item>();
  private search = this.newSearch();
  private readonly pageOf = memoizeLast((_id: string) => new Pager());
  private readonly moreOf = memoizeLast(
    (_id: string) => new Live(this.ui, async () => this.list.current?.more?.(), this.group.isChangedBy),
  );
  private readonly linesOf = memoizeLast(({ facts: rows = [], text = '' }: Detail, width: number) => [
    ...facts(rows, width),
    ...(rows.length > 0 ? [[]] : []),
    ...markdown(text, width),
  ]);

  constructor(ui: Ui, group: SectionGroup) {
    this.ui = ui;
    this.group = group;
    this.names = Object.keys(group.sections);
    this.name = this.names[0] ?? '';
    this.items = this.follow();
  }

  get type() {
    return this.search.type;
  }

  draw(whole: Size): Line[] {
    const typed = this.search.draw(whole.width);
    return [...typed, ...this.drawLists({ ...whole, height: whole.height - typed.length })];
  }

  private drawLists(size: Size): Line[] {
    const { list, section } = this;
    const lacksProject = section.needsProject && this.ui.folder === undefined;
    const items = lacksProject ? [] : this.items.get();
    list.replace(items ?? [], ({ id }) => id);
    const title = drawNamedTabs(this.names, this.name, (name) => this.open(name));
    const { current } = list;
    if (lacksProject) return box(notice(CHOOSE_PROJECT, inside(size)), size, { title });
    const whenEmpty = this.search.text ? 'Nothing was found.' : section.whenEmpty;
    if (!current)
      return box(notice(this.items.fault ?? (items ? whenEmpty : 'Loading…'), inside(size)), size, { title });

    const nameWidth = Math.min(section.nameWidth ?? NAME_WIDTH, Math.floor(size.width / 2));
    const row = ({ name, gist, isBroken }: Item) => [
      ...fit([span(name, isBroken ? 'bad' : 'strong')], nameWidth - 1),
      span(` ${gist.slice(0, 300)}`, isBroken ? 'bad' : 'plain'),
    ];
    const pager = this.pageOf(current.id);
    const detail = (current.more && this.moreOf(current.id).get()) || current;
    return listAndDetail(
      size,
      list.items.length,
      (part) => box(list.draw(inside(part), row), part, { title, foot: list.position() }),
      (part) =>
        box(pager.draw(this.linesOf(detail, inside(part).width), inside(part)), part, {
          title: [span(current.name.trim(), 'strong')],
          foot: pager.position(),
        }),
    );
  }

  actions(): Action[] {
    const { current } = this.list;
    if (this.search.isTyping) return this.search.actions();
    return available([
      ...(this.names.length > 1
        ? sideways((step) => this.open(cycle(this.names, this.name, step)), 'section', 'next section')
        : []),
      ...(current ? this.pageOf(current.id).pageKeys() : []),
      ...this.list.motions(),
      ...(this.section.isSearchable ? this.search.actions() : []),
      ...(this.section.actions?.(this.ui, () => this.open(this.name)) ?? []),
      current?.edit && {
        keys: [...KEYS.edit, ...KEYS.enter],
        label: 'Edit it in $EDITOR',
        hint: 'edit',
        run: current.edit,
      },
      ...(current?.actions ?? []),
      current?.remove && { keys: KEYS.remove, label: 'Remove it', hint: 'remove', run: current.remove },
    ]);
  }

  private get section(): Section {
    return this.group.sections[this.name] as Section;
  }

  private newSearch(): Search {
    return new Search(() => {
      this.list = new List();
      this.items.catchUp();
    });
  }

  private open(name: string): void {
    this.name = name;
    this.search = this.newSearch();
    this.items = this.follow();
    this.list = new List();
  }

  private follow(): Live<Item[]> {
    const { section, ui } = this;
    return new Live(
      ui,
      () => section.load(ui, this.search.text.trim(), (name) => this.open(name)),
      this.group.isChangedBy,
    );
  }
}
