import { narrow } from '../../../src/clients/shared/fuzzy.ts';
import type { Draft } from '../../../src/clients/shared/line-editor.ts';
import { KEYS } from '../keys.ts';
import { Live } from '../live.ts';
import { List } from '../parts/list.ts';
import { memoizeLast } from '../parts/memoize.ts';
import { type Line, span, spread } from '../text/line.ts';
import type { Action, Ui } from '../ui.ts';

interface Candidate {
  name: string;
  kind: 'agent' | 'skill' | 'file';
}

const ROWS = 5;
const WORD = /(?:^|[\s(])@([^\s@:"]{0,200})$/;

/** Offers files, skills and agents for the `@word` before the cursor. It takes no letter away from the text. */
export class Completion {
  private readonly draft: Draft;
  private readonly candidates: Live<Candidate[]>;
  private readonly list = new List<Candidate>();
  private readonly narrowed = memoizeLast((all: Candidate[], word: string) => {
    this.list.index = 0;
    return narrow(all, word, ({ name }) => name);
  });

  constructor(ui: Ui, draft: Draft, folderOf: () => string | undefined, withAgents: boolean) {
    this.draft = draft;
    async function load(): Promise<Candidate[]> {
      const folder = folderOf();
      const [agents, skills, files] = await Promise.all([
        withAgents ? ui.call('agents.list', { folder }) : { items: [] },
        ui.call('skills.list', { folder }),
        folder ? ui.call('projects.files', { folder }) : [],
      ]);
      return [
        ...agents.items.map(({ name }) => ({ name, kind: 'agent' as const })),
        ...skills.items.map(({ name }) => ({ name, kind: 'skill' as const })),
        ...files.map((name) => ({ name, kind: 'file' as const })),
      ];
    }
    this.candidates = new Live(ui, load, () => false);
  }

  /** Nothing while there is no such word. */
  draw(width: number): Line[] {
    if (this.word !== undefined) this.candidates.get();
    const height = Math.min(ROWS, this.matches().length);
    const row = ({ name, kind }: Candidate) => spread([span(name)], [span(kind, 'faint')], width);
    return height > 0 ? this.list.draw({ width, height }, row, () => this.accept()) : [];
  }

  actions(): Action[] {
    if (this.matches().length === 0) return [];
    return [
      { keys: KEYS.next, label: 'Complete the word', hint: 'complete', run: () => this.accept() },
      { keys: KEYS.down, label: 'Next match', run: () => this.list.move(1) },
      { keys: KEYS.up, label: 'Previous match', run: () => this.list.move(-1) },
    ];
  }

  private get word(): string | undefined {
    return WORD.exec(this.draft.before.slice(-250))?.[1];
  }

  private matches(): Candidate[] {
    const [all, word] = [this.candidates.value, this.word];
    this.list.items = all && word !== undefined ? this.narrowed(all, word) : [];
    return this.list.items;
  }

  private accept(): void {
    const { name = '' } = this.list.current ?? {};
    const { before } = this.draft;
    this.draft.before = `${before.slice(0, before.length - (this.word ?? '').length)}${/[\s@`,;!?*]/.test(name) ? `"${name}"` : name} `;
  }
}
