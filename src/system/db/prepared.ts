import type postgres from 'postgres';

/** Longer statements carry lists of values, and seldom come twice. */
const LONGEST_PREPARED = 4000;

/**
 * Has Drizzle's statements prepared, which it does only for those that were named one by one. Any other costs a second
 * round trip, and cannot be sent while another is under way.
 */
export function preparing<Client extends postgres.Sql | postgres.TransactionSql>(client: Client): Client {
  const { unsafe, begin, savepoint } = client as postgres.Sql & postgres.TransactionSql;
  return Object.assign(client, {
    // An app's tables change their shape while the daemon runs, which a prepared statement would not follow.
    unsafe: (text: string, values?: postgres.ParameterOrJSON<never>[]) =>
      unsafe(text, values, { prepare: text.length <= LONGEST_PREPARED && !text.includes('app_') }),
    begin: (work: (scoped: postgres.TransactionSql) => unknown) => begin((scoped) => work(preparing(scoped))),
    savepoint: (work: (scoped: postgres.TransactionSql) => unknown) => savepoint((scoped) => work(preparing(scoped))),
  });
}
