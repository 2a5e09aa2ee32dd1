import { z } from 'zod';
import { jsonUpTo, tableUpTo } from '../../core/api/bounded.ts';
import { type Callers, defineOperation } from '../../core/api/operation.ts';
import type { Context } from '../../core/context.ts';
import { Refusal } from '../../lib/refusal.ts';
import type { Db } from '../../system/db/store.ts';
import { requireApp, requireOn } from '../find.ts';
import type { App } from '../tables.ts';
import { pointsOf, pointView } from './chart.ts';
import { ModelTable } from './model-table.ts';
import { choicesIn, labelsFor, MOST_CHOICES } from './refs.ts';
import { type Row, Rows } from './rows.ts';

const name = z.string().min(1).max(100);
const ofModel = z.strictObject({ app: name, model: name });
const where = z
  .array(z.string().max(10_000))
  .max(50)
  .optional()
  .describe('Filters such as amount:gt:10. All must hold');
const search = z.string().max(200, 'Search for up to 200 characters.').optional();
const row = z.record(z.string(), z.unknown()).describe('Decimals are strings');
const values = tableUpTo(1000, jsonUpTo(4_000_000)).describe('Decimals are strings');
const id = z.int().min(0);

async function appFor(db: Db, caller: Callers['keeper'], typed: string): Promise<App> {
  const app = await requireApp(db, caller.kind === 'app' ? caller.appId : typed);
  if (caller.kind === 'app' && app.id !== typed)
    throw new Refusal('forbidden', `This token is for the app ${app.id}, and reaches no other's rows.`);
  return requireOn(app);
}

function write(
  { store }: Context,
  caller: Callers['keeper'],
  input: z.infer<typeof ofModel>,
  act: (rows: Rows) => Promise<Row>,
): Promise<Row> {
  return store.transact(async (tx) => {
    const app = await appFor(tx.db, caller, input.app);
    const result = await act(new Rows(tx.db, app, input.model));
    tx.emit({ jobId: null }, { type: 'app.rows', appId: app.id });
    return result;
  });
}

export const rowOperations = {
  'rows.list': defineOperation({
    summary: "Read rows of an app's model",
    caller: 'keeper',
    input: ofModel.extend({
      where,
      search: search.describe('Words that must each be in some field, or one filter'),
      searchIn: z.array(name).max(101).optional().describe('The fields that are searched. By default all'),
      zone: z.string().max(100).optional().describe('The zone in which times are searched. By default UTC'),
      sort: z.string().max(1000).optional().describe('Fields, with a - before those that descend'),
      limit: z.int().min(1).max(10_000).optional(),
      offset: id.optional(),
    }),
    output: z.object({
      rows: z.array(row),
      count: z.int(),
      labels: z
        .record(z.string(), z.record(z.string(), z.string()))
        .describe('By ref field and id: what to show for it'),
    }),
    async handle({ store: { db } }, input, caller) {
      const all = new Rows(db, await appFor(db, caller, input.app), input.model);
      const rows = await all.list(input);
      return { rows, count: await all.count(input), labels: await labelsFor(db, all.table, rows) };
    },
  }),

  'rows.choices': defineOperation({
    summary: `Give the ids and labels of up to ${MOST_CHOICES} rows, for a ref to point at`,
    caller: 'keeper',
    input: ofModel.extend({
      search: search.describe('Words of a label, or an id'),
      chosen: id.optional().describe('A row that is given whether or not it fits'),
    }),
    output: z.object({
      choices: z.array(z.object({ id: z.int(), label: z.string() })),
      count: z.int().describe('Of all that fit'),
    }),
    handle: async ({ store: { db } }, { app, model, search, chosen }, caller) =>
      choicesIn(db, new ModelTable(await appFor(db, caller, app), model), search, chosen),
  }),

  'rows.chart': defineOperation({
    summary: "Give the points of an app's chart",
    caller: 'keeper',
    input: z.strictObject({ app: name, view: name, where }),
    output: z.array(pointView),
    async handle({ store: { db } }, input, caller) {
      const app = await appFor(db, caller, input.app);
      const charts = app.manifest.views.filter((view) => view.kind === 'chart');
      const chart = charts.find((view) => view.name === input.view);
      if (!chart)
        throw new Refusal(
          'missing',
          `${app.id} has no chart ${input.view}. It has: ${charts.map((view) => view.name).join(', ') || 'none'}`,
        );
      return pointsOf(db, new ModelTable(app, chart.model), chart, input.where);
    },
  }),

  'rows.add': defineOperation({
    summary: 'Add a row',
    caller: 'keeper',
    needsExactNumbers: true,
    input: ofModel.extend({ values }),
    output: row,
    handle: (context, input, caller) => write(context, caller, input, (rows) => rows.add(input.values)),
  }),

  'rows.update': defineOperation({
    summary: 'Change some fields of a row',
    caller: 'keeper',
    needsExactNumbers: true,
    input: ofModel.extend({
      id,
      values,
      was: values.optional().describe('Fields as they were read. If one has changed, nothing is saved'),
    }),
    output: row,
    handle: (context, input, caller) =>
      write(context, caller, input, (rows) => rows.update(input.id, input.values, input.was)),
  }),

  'rows.remove': defineOperation({
    summary: 'Delete a row',
    caller: 'keeper',
    input: ofModel.extend({ id }),
    output: row,
    handle: (context, input, caller) => write(context, caller, input, (rows) => rows.remove(input.id)),
  }),
};
