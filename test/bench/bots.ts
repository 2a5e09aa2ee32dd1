import { setTimeout as sleep } from 'node:timers/promises';
import { connectBot } from '../support/chat/connect.ts';
import { Project } from '../support/project.ts';
import { median, percentile, report } from './report.ts';

const REQUESTS = 60;

/** Both ends are the runner's own: the moment that it records a request, and the moment that it passes the answer on. */
export const benchBot = (platform) => async (box) => {
  const { chat, card, post } = await connectBot(box, platform);
  const project = await Project.create(box);
  const steps = Array.from({ length: REQUESTS }, (_, index) => [{ pauseMs: 300 }, { run: `touch ${index}.txt` }]);
  const job = await project.run(steps.flat(), ['--mode', 'auto-edit']);
  await post(`job ${job.id}`);
  const [posted, clicked] = [[], []];
  chat.onPost = () => {
    const { buttons, code } = chat.posts().at(-1);
    if (buttons.length > 0) posted[Number.parseInt(code[0].slice(6), 10)] ??= Date.now();
  };
  for (let index = 0; index < REQUESTS; index++) {
    while (!posted[index]) await sleep(50);
    const shown = await card(await box.decision(job));
    await sleep(150);
    clicked.push(Date.now());
    await chat.click(shown, 'Allow');
  }
  await box.reach(job, 'review');

  const events = await box.events(job);
  const times = (wanted) => events.filter(({ type }) => type === wanted).map(({ at }) => Date.parse(at));
  const measures = {
    'request to card': times('request.opened').map((at, index) => posted[index] - at),
    'click to agent': times('request.answered').map((at, index) => at - clicked[index]),
  };
  for (const [name, delays] of Object.entries(measures))
    report(`${platform}: ${name}, p95`, percentile(delays, 95), ' ms', { atMost: 100 }, `p50 ${median(delays)} ms`);
  await chat.down();
};
