import { resolve } from 'node:path';
import { InvalidArgumentError, Option } from 'commander';
import { listIn } from '../../lib/text/clip.ts';
import { parseDollars } from '../../lib/text/quantities.ts';
import { ALL_FIELDS, FIELDS, type Field, type FieldName } from '../../work/tasks/fields.ts';
import type { CliCommand } from './session.ts';

const NONE = 'none';
const SCOPES = ['agent', 'run', 'task'];

/** Adds the flags of a job's fields, up to this scope. In an edit, "none" takes a choice back. */
export function addFieldOptions(command: CliCommand, widest: Field['scope'], { isEdit = false } = {}): CliCommand {
  for (const [name, { scope, type }] of ALL_FIELDS) {
    if (SCOPES.indexOf(scope) > SCOPES.indexOf(widest)) continue;
    command.addOption(fieldOption(name, isEdit));
    if (isEdit && type === 'switch') command.option(`--no-${name}`, `the opposite of --${name}`);
  }
  return command;
}

export function fieldOption(name: FieldName, isEdit = false): Option {
  const { type, value, help, usual, canUnset }: Field = FIELDS[name];
  const none = isEdit && canUnset ? [NONE] : [];
  const notes = [
    type === 'ids' && `; can be repeated, or "${NONE}"`,
    none.length > 0 && `; "${NONE}" for the default`,
    !isEdit && usual && ` (default: ${usual})`,
  ];
  const option = new Option(`--${name}${value ? ` <${value}>` : ''}`, [help, ...notes].filter(Boolean).join(''));
  if (name === 'tier') option.conflicts('model');
  if (typeof type !== 'string') return option.choices([...type, ...none]);
  if (type === 'dollars') return option.argParser((typed) => (none.includes(typed) ? typed : parseAmount(typed)));
  if (type !== 'ids') return option;
  return option.argParser((typed, earlier: string[] = []) => (typed === NONE ? [] : [...earlier, ...listIn(typed)]));
}

/** The API takes null where a person types "none". */
export function withUnset<Options extends object>(options: Options): Options {
  const canUnset = (key: string) => ALL_FIELDS.some(([name, field]) => name === key && field.canUnset);
  const entries = Object.entries(options).map(([key, value]) => [key, value === NONE && canUnset(key) ? null : value]);
  return Object.fromEntries(entries);
}

/** The flags that a thread has too. */
export const addEngineOptions = (command: CliCommand) => addFieldOptions(command, 'agent');

export const forceOption = () => new Option('--force', 'save a name that is not known, such as that of a new model');

/** The parser of an option that can be repeated. */
export const collect = (value: string, earlier: string[] = []) => [...earlier, value];

export function attachOption(): Option {
  return new Option('--attach <file>', 'send an image, a PDF or a text file along; can be repeated').argParser(
    (path, earlier: string[] = []) => [...earlier, resolve(path)],
  );
}

export function addPersonaOptions(command: CliCommand): CliCommand {
  return command
    .option('--agent <name>', 'one of: muxcrew agent ls')
    .option('--skill <name>', 'one of: muxcrew skill ls; can be repeated', collect);
}

function parseAmount(typed: string): number {
  const usd = parseDollars(typed);
  if (usd !== undefined) return usd;
  throw new InvalidArgumentError('Give US dollars, like 2.50.');
}

export const digestOption = () =>
  new Option('--digest <digest>', 'refuse unless the decision has this digest, which inbox --json gives');

export const alsoOption = () =>
  new Option('--also <path>', 'work in that repository too, and land in all or none; can be repeated').argParser(
    collect,
  );

export const noAlsoOption = () => new Option('--no-also', "leave out the repositories of the project's setting also");

/** What those two options come to. Undefined leaves it to the setting. */
export const otherRepositoriesIn = (also: string[] | false | undefined) =>
  also === false ? [] : also?.map((path) => resolve(path));
