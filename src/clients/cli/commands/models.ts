import type { Command } from 'commander';
import { addCommand, withSession } from '../session.ts';
import { renderTable } from '../views/table.ts';

export function define(program: Command): void {
  addCommand(
    program,
    'models [engine]',
    'list the models that an engine offers, or those of every usable one',
    'models ollama',
  ).action(
    withSession(async (session, engine: string | undefined) => {
      const models = await session.call('engines.models', { engine, env: session.env });
      const rows = models.map((one) => [one.engine, one.model]);
      await session.print(models, () =>
        rows.length > 0
          ? renderTable([{ title: 'ENGINE' }, { title: 'MODEL' }], rows, session.paint.dim)
          : 'No model is listed. See: muxcrew engines',
      );
    }),
  );
}
