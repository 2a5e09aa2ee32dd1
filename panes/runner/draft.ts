import type { Key } from 'node:readline';

/** The line being typed. readline's own editor would write to the terminal behind the screen's back. */
export class Draft {
  before: string[] = [];
  after: string[] = [];

  get text(): string {
    return [...this.before, ...this.after].join('');
  }

  set(text: string): void {
    this.before = Array.from(text);
    this.after = [];
  }

  insert(text: string): void {
    this.before.push(...text);
  }

  press(key: Key): void {
    const name = `${key.ctrl ? 'ctrl-' : ''}${key.name}`;
    if (name === 'backspace') this.before.pop();
    else if (name === 'delete') this.after.shift();
    else if (name === 'left') this.after.unshift(...this.before.splice(-1));
    else if (name === 'right') this.before.push(...this.after.splice(0, 1));
    else if (name === 'home' || name === 'ctrl-a') this.after = [...this.before.splice(0), ...this.after];
    else if (name === 'end' || name === 'ctrl-e') this.before = [...this.before, ...this.after.splice(0)];
    else if (name === 'ctrl-u') this.before = [];
    else if (name === 'ctrl-k') this.after = [];
    else if (name === 'ctrl-w') this.before = Array.from(this.before.join('').trimEnd().replace(/\S+$/, ''));
    else if (key.sequence && !/\p{Cc}/u.test(key.sequence)) this.insert(key.sequence);
  }
}
