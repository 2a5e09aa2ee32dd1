import { stringify } from 'yaml';
import { Project } from '../support/project.ts';
import { median, report } from './report.ts';

const STEPS = 21;

/** From the end of one agent's turn to the start of the next one's process, by their journals' own times. */
export async function benchSteps(box) {
  const project = await Project.create(box);
  await project.configure('engine', 'demo');
  const steps = Array.from({ length: STEPS }, (_, at) => ({
    id: `s${at}`,
    needs: at > 0 ? `s${at - 1}` : undefined,
    prompt: project.message([{ write: `${at}.txt`, content: '' }, { pauseMs: 300 }]),
  }));
  project.write({ '.muxcrew/workflows/chain.yaml': stringify({ steps }) });
  const job = await project.json(['workflow', 'run', 'chain']);
  await project.json(['wait', job.id]);
  const { members } = await box.api.call('crew.room', { id: job.id });
  const timesOf = (type) => Promise.all(members.map(async (member) => Date.parse((await box.event(member, type)).at)));
  const [starts, ends] = [await timesOf('agent.started'), await timesOf('turn.ended')];
  const gaps = starts.slice(1).map((start, index) => start - ends[index]);
  report('between dependent steps', median(gaps), ' ms', { atMost: 100 }, `slowest ${Math.max(...gaps)} ms`);
}
