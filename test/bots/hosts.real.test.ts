import { afterAll, describe, expect, test } from 'vitest';
import { connectBot } from '../support/chat/connect.ts';
import { Project } from '../support/project.ts';
import { useHost } from '../support/use-host.ts';
import { useSandbox } from '../support/use-sandbox.ts';

describe.for(['slack', 'discord'])('%s', (platform) => {
  const box = useSandbox();
  useHost(box);
  let [bot] = [];
  afterAll(() => bot?.chat.down());

  test("a job's status, its card and the list name its host, and an answer here reaches it", async () => {
    bot = await connectBot(box, platform);
    const project = await Project.create(box);
    const job = await project.run([{ run: 'touch a.txt' }], ['--host', 'box']);
    const card = await bot.card(await box.decision(job));
    expect(card.text).toContain('on box');
    expect((await bot.post(`job ${job.id}`)).text).toContain('on box');
    expect((await bot.replyTo(() => bot.chat.slash('ls'), job.id)).text).toContain('on box');
    await bot.chat.click(card, 'Allow');
    await box.reach(job, 'review');
    expect(bot.chat.rejected).toEqual([]);
  });
});
