import { mkdirSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox();

const ATTACKS = [
  "'); drop table canary; --",
  "\\'; drop table canary; --",
  '"; drop table canary; --',
  '$$; drop table canary; $$',
  '$1',
  '%_',
];
const nasty = fc.oneof(fc.constantFrom(...ATTACKS), fc.string({ unit: 'grapheme', maxLength: 8 }));
// Words that mean something to SQL or to JavaScript.
const name = fc.constantFrom('select', 'user', 'table', 'constructor', 'amount', 'given', 'canary');
const SAMPLES = {
  int: '7',
  decimal: '0.10',
  bool: 'true',
  date: '2027-01-31',
  datetime: '2027-01-31T00:00:00.000Z',
  json: '{"a":1}',
  'ref:order': '1',
};
const field = fc.oneof(
  fc.record({ type: fc.constantFrom('text', ...Object.keys(SAMPLES)) }),
  fc.record({ type: fc.constant('text'), default: nasty }),
  fc.record({
    type: fc.constant('text'),
    compute: fc.oneof({ weight: 4, arbitrary: nasty.map((text) => JSON.stringify(text)) }, nasty),
  }),
);
const model = fc.record({ fields: fc.dictionary(name, field, { minKeys: 1, maxKeys: 4 }) });
const version = fc.record({
  models: fc.record({ order: model, group: model }, { requiredKeys: ['order'] }),
  text: nasty,
  filter: fc.tuple(fc.oneof(name, nasty), fc.constantFrom('eq', 'gt', 'contains', 'or'), nasty),
  isApproved: fc.boolean(),
});

/** A refusal is fine. Any other error is not, and neither is one that shows that Postgres read the text as SQL. */
const tolerate = (call) =>
  call.catch((error) =>
    error.code === 'internal' || /syntax error/.test(error.message) ? Promise.reject(error) : undefined,
  );

test('no text is ever run as SQL, and no row or column goes without an approved decision', async () => {
  await box.query('create table canary (a int)');
  let [count, decisions, written] = [0, 0, 0];
  await fc.assert(
    fc.asyncProperty(fc.array(version, { minLength: 3, maxLength: 3 }), async (versions) => {
      const [app, folder] = [`p${++count}`, box.path()];
      mkdirSync(folder);
      async function contents() {
        const tables = await box.query(`select tablename from pg_tables where schemaname = 'app_${app}'`);
        return Object.fromEntries(
          await Promise.all(
            tables.map(async ({ tablename }) => [
              tablename,
              [...(await box.query(`select * from app_${app}."${tablename}" order by id`))].map((row) => ({ ...row })),
            ]),
          ),
        );
      }
      for (const { models, text, filter, isApproved } of versions) {
        const before = await contents();
        writeFileSync(`${folder}/app.yaml`, stringify({ name: app, models }));
        const installed = await tolerate(box.api.call('apps.install', { folder }));
        expect(await contents()).toMatchObject(before);
        if (!installed) continue;
        expect(installed.fault).toBeNull();
        if (installed.decision) {
          decisions++;
          await tolerate(
            box.api.call('decisions.answer', { id: installed.decision.id, role: isApproved ? 'approve' : 'deny' }),
          );
          if (!isApproved) expect(await contents()).toEqual(before);
        }
        for (const { name: table, fields } of (await box.api.call('apps.get', { app })).manifest.models) {
          const stored = fields.filter(({ compute, type }) => compute === undefined && type !== 'ref');
          const row = await box.api.call('rows.add', {
            app,
            model: table,
            values: Object.fromEntries(stored.map((one) => [one.name, SAMPLES[one.type] ?? text.replaceAll('\0', '')])),
          });
          for (const one of stored.filter(({ type }) => type === 'text')) {
            expect(row[one.name]).toBe(text.replaceAll('\0', ''));
            written++;
          }
          await tolerate(box.api.call('rows.list', { app, model: table, where: [filter.join(':')] }));
          await tolerate(box.api.call('rows.list', { app, model: table, sort: filter[0] }));
        }
      }
    }),
    { seed: 12, numRuns: 25, endOnFailure: true },
  );
  expect([await box.query('select count(*)::int from canary'), decisions > 10, written > 10]).toEqual([
    [{ count: 0 }],
    true,
    true,
  ]);
});
