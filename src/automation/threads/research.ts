import { getProject } from '../../core/projects/find.ts';
import { startWork } from '../../work/conversations/start-work.ts';
import { addWarning, updateJob } from '../../work/jobs/write.ts';
import { falseCitations } from './citations.ts';
import { READ_ONLY, type ThreadRole } from './purpose.ts';
import { CORRECT_THESE, reportOf } from './report.ts';

const INSTRUCTIONS = [
  `You research one question for a developer, in their project's folder and on the web. ${READ_ONLY}`,
  'End your turn with the whole report in Markdown: the answer first, then the evidence, then what you could not find out.',
  'Answer a later question by itself: that answer is added to the report.',
  'Cite code as `path/from/the/root.ext:LINE` and pages by their address. Each file citation is checked.',
].join('\n');

/** A report, which is the thread's summary. Citations that do not hold go back to the agent once, and are marked if they stay. */
export const research: ThreadRole = {
  part: () => ({ instructions: INSTRUCTIONS, canBrowse: true }),

  async onConcluded(tx, thread) {
    if (thread.state !== 'done') return;
    const { path } = await getProject(tx.db, thread.projectId);
    const inAnswer = falseCitations(thread.summary ?? '', path);
    if (inAnswer.length > 0 && thread.fixRounds === 0) {
      const request = `${CORRECT_THESE}\n${asList(inAnswer)}\n\nCorrect or remove them, and give your whole last answer again.`;
      return void (await startWork(tx, thread, { fixRounds: 1, unsaid: [request] }));
    }
    const report = (await reportOf(tx.db, thread.id)) || thread.summary || '';
    const faults = falseCitations(report, path);
    if (faults.length === 0) return void (await updateJob(tx, thread, { summary: report }));
    const warning = `Citations that muxcrew could not find:\n\n${asList(faults)}`;
    if (inAnswer.length > 0) addWarning(tx, thread.id, warning);
    await updateJob(tx, thread, { summary: `${report}\n\n---\n\n${warning}`, status: { kind: 'false-citations' } });
  },
};

const asList = (faults: string[]) => faults.map((fault) => `- ${fault}`).join('\n');
