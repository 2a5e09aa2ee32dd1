import type { Output } from '../../../../src/clients/shared/client.ts';
import { duration } from '../../../../src/lib/text/quantities.ts';
import { KEYS } from '../../keys.ts';
import { liveCall } from '../../live.ts';
import { memoizeLast } from '../../parts/memoize.ts';
import { motions } from '../../parts/navigation.ts';
import { Viewport } from '../../parts/viewport.ts';
import { fill, heading, notice } from '../../text/layout.ts';
import { join, type Line, type Size, type Style, span, textOf } from '../../text/line.ts';
import { hang, paragraphs } from '../../text/wrap.ts';
import type { Action, Ui } from '../../ui.ts';
import type { JobTab } from './tab.ts';

type Round = Output<'jobs.checks'>[number];
/** `line` is an index of the round's lines, or -1 for its heading. */
interface Row {
  round: Round;
  line: number;
}

const LINES_ABOVE_FAILURE = 3;
const LOOKS: Record<Round['state'], [mark: string, Style]> = {
  running: ['●', 'busy'],
  passed: ['✓', 'good'],
  failed: ['✗', 'bad'],
  stopped: ['–', 'faint'],
};

/** Each round of a job's set-up and check. It opens at the latest one's failure, and otherwise follows the end. */
export class ChecksTab implements JobTab {
  private readonly ui: Ui;
  private readonly rounds;
  private readonly viewport = new Viewport({ followsEnd: true });
  private readonly rowsOf = memoizeLast((rounds: Round[]): Row[] =>
    rounds.flatMap((round) => [{ round, line: -1 }, ...round.lines.map((_, line) => ({ round, line }))]),
  );
  private isScrolled = false;
  private topRound: Round | undefined;

  constructor(ui: Ui, id: string) {
    this.ui = ui;
    this.rounds = liveCall(ui, 'jobs.checks', { id }, ({ jobId, type }) => jobId === id && /^(shell|run)\./.test(type));
  }

  draw(size: Size): Line[] {
    const rounds = this.rounds.get();
    const latest = rounds?.at(-1);
    if (!rounds || !latest) return notice(this.rounds.fault ?? (rounds ? 'No set-up or check has run.' : ''), size);
    const { viewport } = this;
    const rows = this.rowsOf(rounds);
    if (!this.isScrolled) this.openAtFailure(latest, rows.length);
    const linesOf = (index: number) => drawRow(rows[index] as Row, size.width);
    const shown = viewport.draw({ count: rows.length, linesOf }, size.height - 1);
    // The round at the top keeps its heading in sight.
    const top = rows[viewport.index] as Row;
    const pinned = drawHeading(top.round, size.width);
    this.topRound = top.round;
    const lines = isSameLine(shown[0], pinned) ? shown : [pinned, ...shown];
    return fill(lines, size, { wheel: (steps) => this.scroll(steps) });
  }

  position(): Line {
    const rounds = this.rounds.value ?? [];
    const number = rounds.findIndex(({ id }) => id === this.topRound?.id) + 1;
    return rounds.length > 1 ? [span(`${number} of ${rounds.length}`, 'faint')] : [];
  }

  actions(): Action[] {
    const copy = () => this.ui.copy(this.topRound?.lines.join('\n') ?? '', "this round's output");
    return [
      ...motions((lines) => this.scroll(lines), Math.max(1, this.viewport.height - 1)),
      { keys: KEYS.copy, label: "Copy this round's output", run: copy },
    ];
  }

  private openAtFailure({ failureLine, lines }: Round, count: number): void {
    if (failureLine === null) this.viewport.jumpTo(0, true);
    else this.viewport.jumpTo(count - lines.length + Math.max(-1, failureLine - LINES_ABOVE_FAILURE));
  }

  private scroll(lines: number): void {
    this.isScrolled = true;
    this.viewport.scroll(lines);
  }
}

const isSameLine = (one: Line = [], other: Line) => textOf(one) === textOf(other);

function drawRow({ round, line }: Row, width: number): Line[] {
  if (line >= 0) return paragraphs(round.lines[line] ?? '', width, line === round.failureLine ? 'bad' : 'plain');
  return [drawHeading(round, width), ...hang(paragraphs(round.command, width - 2, 'code'), [span('$ ', 'faint')])];
}

function drawHeading({ label, state, commit, at, seconds }: Round, width: number): Line {
  const [mark, style] = LOOKS[state];
  const facts = [commit?.slice(0, 8), timeOf(new Date(at)), seconds !== null && duration(seconds * 1000)];
  return heading(
    width,
    [span(`${mark} `, style), span(label, 'strong'), span(` ${state}`, style)],
    join(facts.map((fact) => fact && span(fact, 'faint'))),
  );
}

function timeOf(moment: Date): string {
  const time = moment.toTimeString().slice(0, 5);
  const isToday = moment.toDateString() === new Date().toDateString();
  return isToday ? time : `${moment.toDateString().slice(4, 10)} ${time}`;
}
