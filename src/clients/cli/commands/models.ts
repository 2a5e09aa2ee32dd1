import type { Command } from 'commander';
import { addCommand } from '../session.ts';
import { printTable } from '../views/table.ts';

export function define(program: Command): void {
  addCommand(
    program,
    'models [engine]',
    'list the models that an engine offers, or those of every usable one',
    'models ollama',
  ).handle(async (session, engine: string | undefined) => {
    const models = await session.call('engines.models', { engine, env: session.env });
    const rows = models.map(({ engine, model, remoteHost }) => [
      engine,
      remoteHost ? `${model} (in the cloud, at ${remoteHost})` : model,
    ]);
    await printTable(session, models, ['ENGINE', 'MODEL'], rows, 'No model is listed. See: muxcrew engines');
  });
}
