import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { startAnthropicModel } from '../support/anthropic-model.ts';
import { Project } from '../support/project.ts';
import { claudeEnv, provideCli } from '../support/real-clis.ts';
import { eventually } from '../support/sandbox.ts';
import { SUBJECTS } from '../support/subjects.ts';
import { alternate, report } from './report.ts';
import { openScreen } from './screen.ts';
import { FILES } from './start.ts';

const ROUNDS = 15;
/** A person reads the request first, and a card takes no key for a moment. */
const READING_MS = 1000;

/** From the key that allows a command until the real Claude Code's next request, in the dashboard and in its own interface. */
export async function benchKey(box) {
  provideCli(box, 'claude');
  const commands = Array.from({ length: ROUNDS + 1 }, (_, index) => SUBJECTS.claude.run(`touch file-${index}`));
  const [plain, managed] = [await Project.create(box, FILES), await Project.create(box, FILES)];
  const models = await Promise.all(
    [1, 2].map(() => startAnthropicModel([...commands, { text: 'Done.', repeat: true }])),
  );
  SUBJECTS.claude.skipDialogs(box.env.HOME, plain.path);
  writeFileSync(box.home.dashboard, '{"isWelcomed":true}');

  const [own, dashboard] = [await openScreen(box, plain.path), await openScreen(box, managed.path)];
  const variables = Object.entries(claudeEnv(models[0])).map(([name, value]) => `${name}=${value}`);
  await own.press(`'${variables.join(' ')} claude --permission-mode default go' Enter`, 'proceed');
  await managed.json(['run', 'go', '--mode', 'reviewed'], { env: claudeEnv(models[1]) });
  await dashboard.press('muxcrew Enter', 'Board');
  await dashboard.press('i', 'file-0');

  const timeKey =
    (screen, key, { requests }) =>
    async () => {
      await sleep(READING_MS);
      const [seen, startedAt] = [requests.length, performance.now()];
      screen.send(key);
      return (await eventually(() => requests[seen])).at - startedAt;
    };
  const [hand, ours] = await alternate(ROUNDS, timeKey(own, '1', models[0]), timeKey(dashboard, 'y', models[1]));
  report(
    'a key to the next request',
    ours / hand,
    '×',
    { atMost: 1.2 },
    `${ours.toFixed(0)} ms, in the CLI ${hand.toFixed(0)} ms`,
  );
  for (const one of [own, dashboard, ...models]) one.close();
}
