import { THIS_MACHINE } from '../../../../src/core/hosts/names.ts';
import { cost } from '../../../../src/lib/text/quantities.ts';
import { jobActions } from '../../jobs/actions.ts';
import { Conversation, followJob } from '../../jobs/conversation.ts';
import { KEYS } from '../../keys.ts';
import type { Live } from '../../live.ts';
import { drawActivity } from '../../parts/states.ts';
import { box, inside, notice } from '../../text/layout.ts';
import { join, type Line, type Size, span } from '../../text/line.ts';
import type { Action, Job, Ui } from '../../ui.ts';

/** One of the jobs that are side by side. */
export class WatchPane {
  private readonly ui: Ui;
  readonly job: Live<Job>;
  private readonly conversation: Conversation;

  constructor(ui: Ui, id: string) {
    this.ui = ui;
    this.job = followJob(ui, id);
    this.conversation = new Conversation(ui, id, this.job);
  }

  draw(size: Size, isFocused: boolean): Line[] {
    const job = this.job.get();
    const { fault } = this.job;
    const lines = fault ? notice(fault, inside(size)) : this.conversation.draw(inside(size), isFocused);
    return box(lines, size, {
      title: [span(`${isFocused ? '▌' : ''}${job?.title ?? ''}`, isFocused ? 'accent' : 'strong')],
      foot: join([
        this.conversation.position(),
        job?.isPlanning && job.kind === 'chat' && span('plan mode', 'warn'),
        job &&
          job.host !== THIS_MACHINE &&
          span(job.hostFault ? `${job.host} is away` : job.host, job.hostFault ? 'bad' : 'code'),
        job && drawActivity(job.state),
        job && span(cost(job.spend)),
      ]),
      style: isFocused ? 'accent' : 'border',
    });
  }

  answers(): Action[] {
    return this.conversation.answers();
  }

  actions(): Action[] {
    const job = this.job.value;
    if (!job) return [];
    const open = { keys: [...KEYS.open, ...KEYS.enter], label: 'Open it', run: () => this.ui.go.job(job.id) };
    return [...this.conversation.actions(), ...jobActions(this.ui, job), open];
  }
}
