import type { Command } from 'commander';
import { addCommand } from '../session.ts';
import { type Cell, renderTable } from '../views/table.ts';

const COLUMNS = ['ENGINE', 'TIER', { title: 'MODEL', shrinksTo: 20 }, 'FROM'];

export function define(program: Command): void {
  addCommand(program, 'tiers [engine]', 'show which model each tier stands for', 'tiers opencode').handle(
    async (session, engine: string | undefined) => {
      const { paint, env } = session;
      const tiers = await session.call('engines.tiers', { engine, env });
      const rows = tiers.map(({ engine, tier, model, isConfigured }): Cell[] => [
        engine,
        tier,
        model ?? ['none', paint.yellow],
        [isConfigured ? 'your config' : model ? 'its list of models' : '', paint.dim],
      ]);
      await session.print(
        tiers,
        async () =>
          `${await renderTable(COLUMNS, rows, paint.dim)}\n${paint.dim('To change one: muxcrew config set tiers.ENGINE.TIER MODEL')}`,
      );
    },
  );
}
