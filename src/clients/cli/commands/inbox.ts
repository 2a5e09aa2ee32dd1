import type { Command } from 'commander';
import { oneLine } from '../../../lib/text/visible.ts';
import { describePlace } from '../../shared/hosts.ts';
import { timeSince } from '../../shared/print.ts';
import { addCommand, type Session, scopeOf } from '../session.ts';
import { renderDecision } from '../views/decision.ts';

export function define(program: Command): void {
  addCommand(program, 'inbox', 'show everything that waits for you; what holds up the most comes first', 'inbox')
    .option('-a, --all', 'of every project')
    .handle(inbox);
}

async function inbox(session: Session, options: { all?: boolean }): Promise<void> {
  const { paint } = session;
  const { decisions, elsewhere } = await session.call('inbox.list', scopeOf(options));
  await session.print(decisions, () => {
    const entries = decisions.map((decision) => {
      const { id, kind, jobId, jobTitle, projectName, host, holdsUp, createdAt } = decision;
      const whose = oneLine([projectName, describePlace(host), jobTitle].filter(Boolean).join(' · '));
      const facts = [timeSince(createdAt), jobId && `job ${jobId}`, holdsUp].filter(Boolean).join(' · ');
      return `${paint.bold(id)}  ${paint.yellow(kind)}  ${whose}  ${paint.dim(facts)}\n${renderDecision(decision, paint)}`;
    });
    const others = elsewhere > 0 ? [paint.yellow(`${elsewhere} more in other projects: muxcrew inbox --all`)] : [];
    return [
      ...(entries.length > 0 ? entries : [`Nothing waits for you${elsewhere > 0 ? ' here' : ''}.`]),
      ...others,
    ].join('\n\n');
  });
}
