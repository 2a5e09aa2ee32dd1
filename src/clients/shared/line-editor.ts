import type { Key } from 'node:readline';

const LAST = { character: /.$/su, word: /\S*\s*$/ };
const FIRST = { character: /^./su, word: /^\s*\S*/, line: /^[^\n]*/ };
type Unit = keyof typeof FIRST;

/** A pattern that ends in `$` is tried at every position, so it only gets to see this much. */
const LONGEST_WORD = 200;

/** A key as a key table names it: `G`, `enter`, `ctrl-a`, `shift-tab`. */
export function nameOfKey({ sequence = '', name = '', ctrl, meta, shift }: Key): string {
  if (sequence === '\n') return 'ctrl-j';
  if (name === 'escape') return name;
  if (/^[^\p{Cc} ]$/u.test(sequence)) return sequence;
  return `${ctrl ? 'ctrl-' : ''}${meta ? 'alt-' : ''}${shift ? 'shift-' : ''}${name === 'return' ? 'enter' : name}`;
}

/** The text being typed. readline's own editor would write to the terminal behind the screen's back. */
export class Draft {
  before = '';
  after = '';

  get text(): string {
    return this.before + this.after;
  }

  set(text: string): void {
    this.before = text;
    this.after = '';
  }

  insert(text: string): void {
    this.before += text;
  }

  press(key: Key): void {
    const name = nameOfKey(key);
    if (name === 'backspace') this.takeLast('character');
    else if (name === 'delete' || name === 'ctrl-d') this.takeFirst('character');
    else if (name === 'ctrl-w' || name === 'alt-backspace') this.takeLast('word');
    else if (name === 'ctrl-u') this.takeLast('line');
    else if (name === 'ctrl-k') this.takeFirst('line');
    else if (name === 'left') this.back('character');
    else if (name === 'right') this.forward('character');
    else if (/^(ctrl-left|alt-left|alt-b)$/.test(name)) this.back('word');
    else if (/^(ctrl-right|alt-right|alt-f)$/.test(name)) this.forward('word');
    else if (name === 'home' || name === 'ctrl-a') this.back('line');
    else if (name === 'end' || name === 'ctrl-e') this.forward('line');
    else if (key.sequence && !/\p{Cc}/u.test(key.sequence)) this.insert(key.sequence);
  }

  /** Goes to the same column of the line above or below. False if there is no such line. */
  changeLine(direction: -1 | 1): boolean {
    if (!(direction < 0 ? this.before : this.after).includes('\n')) return false;
    const column = Array.from(this.back('line')).length;
    if (direction < 0) {
      this.back('character');
      this.back('line');
    } else {
      this.forward('line');
      this.forward('character');
    }
    for (let at = 0; at < column && /^[^\n]/.test(this.after); at++) this.forward('character');
    return true;
  }

  private back(unit: Unit): string {
    const passed = this.takeLast(unit);
    this.after = passed + this.after;
    return passed;
  }

  private forward(unit: Unit): void {
    this.before += this.takeFirst(unit);
  }

  private takeLast(unit: Unit): string {
    const { before } = this;
    const taken =
      unit === 'line'
        ? before.slice(before.lastIndexOf('\n') + 1)
        : (LAST[unit].exec(before.slice(-LONGEST_WORD))?.[0] ?? '');
    this.before = before.slice(0, before.length - taken.length);
    return taken;
  }

  private takeFirst(unit: Unit): string {
    const taken = FIRST[unit].exec(this.after)?.[0] ?? '';
    this.after = this.after.slice(taken.length);
    return taken;
  }
}
