// The indexer's process. Parsers and the model block while they work, and a native part may crash.
import { constants, setPriority } from 'node:os';
import { drizzle } from 'drizzle-orm/postgres-js';
import { messageOf, Refusal } from '../../lib/refusal.ts';
import { connect } from '../../system/db/open.ts';
import { locateHome } from '../../system/home/paths.ts';
import { databaseUrlOf } from '../../system/home/service-environment.ts';
import { createMethods } from './methods.ts';
import type { Progress, Reply, Request } from './protocol.ts';

const REPORT_MS = 100;

// Not the lowest: beside a few busy agents, that would make a search take seconds.
setPriority(constants.priority.PRIORITY_BELOW_NORMAL);
const send = (reply: Reply) => process.send?.(reply);
const home = locateHome();
const db = drizzle(connect(home, databaseUrlOf(home), { max: 4 }), {
  casing: 'snake_case',
});

let reportedAt = 0;
const methods = createMethods(db, (projectId) => (progress: Progress) => {
  if (progress.done > 0 && performance.now() - reportedAt < REPORT_MS) return;
  reportedAt = performance.now();
  send({ projectId, progress });
});

process.on('disconnect', () => process.exit(0));
process.on('message', ({ id, method, input }: Request) =>
  methods[method](input).then(
    (result: unknown) => send({ id, result }),
    (error: unknown) => {
      const { code, message } =
        error instanceof Refusal ? error : new Refusal('internal', `The indexer failed: ${messageOf(error)}`);
      send({ id, refusal: { code, message } });
    },
  ),
);
