import { getProject } from '../../core/projects/find.ts';
import { startWork } from '../../work/conversations/start-work.ts';
import { addWarning, updateJob } from '../../work/jobs/write.ts';
import { falseCitations } from './citations.ts';
import { READ_ONLY, type ThreadRole } from './purpose.ts';

const INSTRUCTIONS = [
  `You research one question for a developer, in their project's folder and on the web. ${READ_ONLY}`,
  'End your turn with the whole report in Markdown: the answer first, then the evidence, then what you could not find out.',
  'Cite code as `path/from/the/root.ext:LINE` and pages by their address. Each file citation is checked.',
].join('\n');

/** A report. Citations that do not hold go back to the agent once, and are marked if they stay. */
export const research: ThreadRole = {
  part: () => ({ instructions: INSTRUCTIONS, canBrowse: true }),

  async onConcluded(tx, thread) {
    if (thread.state !== 'done') return;
    const faults = falseCitations(thread.summary ?? '', (await getProject(tx.db, thread.projectId)).path);
    if (faults.length === 0) return;
    const list = faults.map((fault) => `- ${fault}`).join('\n');
    const request = `These citations do not hold:\n${list}\n\nCorrect or remove them, and give the whole report again.`;
    if (thread.fixRounds === 0) return void (await startWork(tx, thread, { fixRounds: 1, unsaid: [request] }));
    const warning = `Citations that muxcrew could not find:\n\n${list}`;
    addWarning(tx, thread.id, warning);
    await updateJob(tx, thread, {
      summary: `${thread.summary}\n\n---\n\n${warning}`,
      status: { kind: 'false-citations' },
    });
  },
};
