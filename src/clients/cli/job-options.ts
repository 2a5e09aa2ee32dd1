import { resolve } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { MODES } from '../../engines/policy/types.ts';
import { TIER_CHOICES } from '../../engines/tiers.ts';
import { listIn } from '../../lib/text/clip.ts';
import { parseDollars } from '../../lib/text/quantities.ts';
import { PRIORITIES } from '../../work/board/priorities.ts';

/** The options that say who does a job, and within what. With `canUnset`, "none" takes a choice back. */
export function addAgentOptions(command: Command, { canUnset }: { canUnset: boolean }): Command {
  return addEngineOptions(command, canUnset)
    .addOption(
      new Option('--mode <mode>', `what the agent may do unasked${canUnset ? '' : ' (default: auto-edit)'}`).choices(
        MODES,
      ),
    )
    .option('--check <command>', 'what must pass before a merge; "" for no check');
}

/** Those of them that a thread has too. */
export function addEngineOptions(command: Command, canUnset = false): Command {
  const orNone = canUnset ? [NONE] : [];
  const note = (usual: string) => (canUnset ? `; "${NONE}" for the default` : ` (default: ${usual})`);
  return command
    .option('--engine <id>', `the agent CLI${canUnset ? '' : note('the first that is logged in')}`)
    .option('--model <name>', `a model of that CLI${note("the CLI's own")}`)
    .addOption(
      new Option('--tier <tier>', 'pick the model by how hard the job is')
        .choices([...TIER_CHOICES, ...orNone])
        .conflicts('model'),
    )
    .option(
      '--budget <usd>',
      `interrupt the job and ask once it has cost this much${note('job_budget_usd')}`,
      (typed) => (orNone.includes(typed) ? typed : parseAmount(typed)),
    );
}

const NONE = 'none';

/** The API takes null where a person types "none". */
export function withUnset<Options extends object>(options: Options): Options {
  const entries = Object.entries(options).map(([key, value]) => [
    key,
    value === NONE && /^(model|tier|budget)$/.test(key) ? null : value,
  ]);
  return Object.fromEntries(entries);
}

export function attachOption(): Option {
  return new Option('--attach <file>', 'send an image, a PDF or a text file along; can be repeated').argParser(
    (path, earlier: string[] = []) => [...earlier, resolve(path)],
  );
}

export function addPersonaOptions(command: Command): Command {
  return command
    .option('--agent <name>', 'one of: muxcrew agent ls')
    .option('--skill <name>', 'one of: muxcrew skill ls; can be repeated', (name, earlier: string[] = []) => [
      ...earlier,
      name,
    ]);
}

export function afterOption(): Option {
  return new Option('--after <job>', `start once that job has landed; can be repeated, or "${NONE}"`).argParser(
    (typed, earlier: string[] = []) => (typed === NONE ? [] : [...earlier, ...listIn(typed)]),
  );
}

export function priorityOption(): Option {
  return new Option('--priority <level>', 'its rank in the queue').choices(PRIORITIES);
}

function parseAmount(typed: string): number {
  const usd = parseDollars(typed);
  if (usd !== undefined) return usd;
  throw new InvalidArgumentError('Give US dollars, like 2.50.');
}
