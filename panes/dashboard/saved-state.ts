import { existsSync, readFileSync } from 'node:fs';
import { parseObject } from '../../src/lib/text/lines.ts';
import { replaceFile } from '../../src/system/home/durable.ts';

export interface Pane {
  jobId: string;
  /** Its share of the width, against the others'. */
  weight: number;
}

interface State {
  isWelcomed: boolean;
  /** What was sent from the composer, latest first. */
  history: string[];
  /** By project, with the empty string for all of them. */
  panes: Record<string, Pane[]>;
}

/** What the dashboard keeps from one day to the next. None of it is work, so a damaged file just starts afresh. */
export class SavedState {
  private readonly file: string;

  constructor(file: string) {
    this.file = file;
  }

  read(): State {
    const { isWelcomed, history, panes } = this.stored();
    const layouts = Object.entries(panes ?? {}).map(([project, list]) => [project, listOf(list).filter(isPane)]);
    return {
      isWelcomed: isWelcomed === true,
      history: listOf(history).filter((text) => typeof text === 'string'),
      panes: Object.fromEntries(layouts),
    };
  }

  /** The file is read again first, since another dashboard may be open. */
  change(update: (now: State) => Partial<State>): void {
    replaceFile(this.file, JSON.stringify({ ...this.stored(), ...update(this.read()) }));
  }

  private stored(): Record<string, unknown> {
    return (existsSync(this.file) && parseObject(readFileSync(this.file, 'utf8'))) || {};
  }
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

function isPane(value: unknown): value is Pane {
  const { jobId, weight = 0 } = (value ?? {}) as Partial<Pane>;
  return typeof jobId === 'string' && Number.isFinite(weight) && weight > 0;
}
