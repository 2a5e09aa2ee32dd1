import { createWriteStream } from 'node:fs';

const MOST_UNWRITTEN_BYTES = 8 * 1024 * 1024;

export interface Footer {
  lines: string[];
  /** How far the cursor stands from the end of the last line. */
  cursorBack: number;
}

/** A transcript that scrolls, above a footer that is redrawn. */
export class Screen {
  // process.stdout would block the whole runner while tmux is frozen.
  private readonly out = createWriteStream('', { fd: 1, autoClose: false }).on('error', () => {});
  private footer: Footer = { lines: [], cursorBack: 0 };
  private windowName = '';

  get columns(): number {
    return process.stdout.columns || 80;
  }

  print(text: string): void {
    // The journal has everything; a pane that nobody drains must not grow the runner.
    if (this.out.writableLength < MOST_UNWRITTEN_BYTES) this.redraw(`${text}\n`, this.footer);
  }

  setFooter(footer: Footer): void {
    if (JSON.stringify(footer) !== JSON.stringify(this.footer)) this.redraw('', footer);
  }

  nameWindow(name: string): void {
    if (name !== this.windowName) this.out.write(`\x1bk${name}\x1b\\`);
    this.windowName = name;
  }

  /** Asks tmux to mark pasted text, so that its newlines send nothing. */
  markPastes(): void {
    this.out.write('\x1b[?2004h');
  }

  /** Takes the footer away, and resolves when all is written. */
  clear(): Promise<unknown> {
    this.setFooter({ lines: [], cursorBack: 0 });
    return new Promise((resolve) => this.out.write('\x1b[?2004l', resolve));
  }

  private redraw(text: string, footer: Footer): void {
    const erase = `\r${move(this.footer.lines.length - 1, 'A')}\x1b[J`;
    // With wrapping off, each line of the footer takes exactly one row, whatever characters it holds.
    this.out.write(`${erase}${text}\x1b[?7l${footer.lines.join('\n')}\x1b[?7h${move(footer.cursorBack, 'D')}`);
    this.footer = footer;
  }
}

function move(count: number, direction: 'A' | 'D'): string {
  return count > 0 ? `\x1b[${count}${direction}` : '';
}
