import type { Input } from '../../../src/clients/shared/client.ts';
import { showComposer } from '../dialogs/composer.ts';
import { agentSettings, chosen } from '../dialogs/options.ts';
import { unsentFor } from '../dialogs/unsent.ts';
import type { Job, Ui } from '../ui.ts';

export function composeFork(ui: Ui, job: Job): void {
  const { engine, tier } = agentSettings(ui, job);
  const { draft, attached } = unsentFor(`fork ${job.id}`);

  async function send(text: string): Promise<void> {
    const fork = await ui.call('jobs.fork', {
      id: job.id,
      text: text.trim() ? text : undefined,
      engine: engine.value,
      tier: chosen(tier) as Input<'jobs.fork'>['tier'],
      attach: [...attached],
      env: ui.host.env,
    });
    ui.go.card(fork.id);
    ui.say(text.trim() ? `The fork is on its way, with ${fork.engine}.` : 'The fork waits for a message.');
  }
  showComposer(ui, {
    title: `Fork of: ${job.title}`,
    placeholder: 'What should the fork do? With no message, it waits for one.',
    settings: [engine, tier],
    draft,
    attached,
    folder: () => job.project,
    send,
  });
}
