import { createRequire } from 'node:module';
import { PassThrough } from 'node:stream';
import blessed from 'blessed';
import { isWide } from '../text/cells.ts';
import { type Line, type Size, STYLES, type Style } from '../text/line.ts';
import { readTheme } from './theme.ts';

/** blessed's own buffer: for each cell its attributes and its character. */
type Row = [number, string][] & { dirty?: boolean };

interface BlessedScreen {
  lines: Row[];
  dattr: number;
  tput: { brokenACS: boolean };
  program: { cols: number; rows: number; flush(): void };
  attrCode(code: string, current: number, usual: number): number;
  draw(top: number, bottom: number): void;
  enter(): void;
  leave(): void;
  realloc(): void;
  destroy(): void;
}

// Clicks, drags, their reports in SGR form, and bracketed paste.
const MODES = [1000, 1002, 1006, 2004];
const SPINNER = '⠋⠙⠸⠴⠦⠇';
const SPIN_MS = 250;

/** The terminal. blessed owns the alternate screen, and sends only the cells that have changed. */
export class Screen {
  private readonly screen: BlessedScreen;
  private attributes = {} as Record<Style, number>;
  isOurs = false;
  private spinners: { row: Row; x: number }[] = [];
  private nextSpin: NodeJS.Timeout | undefined;

  constructor(theme: string) {
    this.screen = blessed.screen({
      // It misreads today's terminfo files, so it gets one that it ships.
      terminal: createRequire(import.meta.url).resolve('blessed/usr/xterm-256color'),
      fullUnicode: true,
      forceUnicode: true,
      // Its parser knows no paste, and drops all mouse reports of a read but the first.
      input: new PassThrough(),
    }) as unknown as BlessedScreen;
    // blessed's own resize handler would draw a blank frame.
    process.stdout.removeAllListeners('resize');
    this.screen.tput.brokenACS = true;
    this.useTheme(theme);
    this.enter();
  }

  get size(): Size {
    return { width: process.stdout.columns, height: process.stdout.rows };
  }

  useTheme(name: string): void {
    const { screen } = this;
    const theme = readTheme(name);
    const entries = STYLES.map((style) => [style, screen.attrCode(theme[style], screen.dattr, screen.dattr)]);
    this.attributes = Object.fromEntries(entries);
  }

  /** Takes lines that fill the screen. */
  draw(lines: Line[]): void {
    const { screen, size } = this;
    if (!this.isOurs) return;
    if (screen.program.cols !== size.width || screen.program.rows !== size.height) this.clear();
    this.spinners = [];
    for (const [y, row] of screen.lines.entries()) this.paint(row, lines[y] ?? []);
    this.flush();
  }

  /** Forgets what the terminal shows, so that the next frame is sent whole. */
  clear(): void {
    Object.assign(this.screen.program, { cols: this.size.width, rows: this.size.height });
    this.screen.realloc();
  }

  enter(): void {
    this.isOurs = true;
    process.stdin.setRawMode(true).resume();
    this.screen.enter();
    this.screen.program.flush();
    this.send(MODES.map((mode) => `\x1b[?${mode}h`).join(''));
  }

  leave(): void {
    if (!this.isOurs) return;
    this.isOurs = false;
    this.send(MODES.map((mode) => `\x1b[?${mode}l`).join(''));
    this.screen.leave();
    process.stdin.setRawMode(false).pause();
  }

  send(sequence: string): void {
    process.stdout.write(sequence);
  }

  private flush(): void {
    const { screen, spinners } = this;
    clearTimeout(this.nextSpin);
    if (!this.isOurs) return;
    const now = Date.now();
    for (const { row, x } of spinners) {
      row[x]?.splice(1, 1, SPINNER.charAt(Math.floor(now / SPIN_MS) % SPINNER.length));
      row.dirty = true;
    }
    screen.draw(0, screen.lines.length - 1);
    screen.program.flush();
    if (spinners.length > 0) this.nextSpin = setTimeout(() => this.flush(), SPIN_MS - (now % SPIN_MS) + 1);
  }

  private paint(row: Row, line: Line): void {
    let x = 0;
    for (const { cells, style, isSpinner } of line) {
      if (isSpinner) this.spinners.push({ row, x });
      const attribute = this.attributes[style];
      for (let at = 0; at < cells.length; at++, x++) {
        const cell = row[x];
        // Where a cut went through a wide character, what is left of it is blank.
        const character = (at === cells.length - 1 && isWide(cells[at]) ? '' : cells[at]) || ' ';
        if (!cell || (cell[0] === attribute && cell[1] === character)) continue;
        cell[0] = attribute;
        cell[1] = character;
        row.dirty = true;
      }
    }
  }
}
