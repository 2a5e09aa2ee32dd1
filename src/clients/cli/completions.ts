import type { Command, Option } from 'commander';
import { shorten } from '../../lib/text/clip.ts';
import { oneLine } from '../../lib/text/visible.ts';
import type { Client } from '../shared/client.ts';
import { placesAmong } from '../shared/hosts.ts';
import type { Session } from './session.ts';

export interface Choice {
  word: string;
  about?: string;
}

type Lookup = (client: Client, folder: string) => Promise<Choice[]>;

const ENDED_JOBS = 15;
const ABOUT_LENGTH = 100;

const jobs: Lookup = async (client, folder) =>
  (await client.call('jobs.list', { folder, endedLimit: ENDED_JOBS })).map(({ id, state, title }) => ({
    word: id,
    about: `${state}: ${title}`,
  }));
const decisions: Lookup = async (client, folder) =>
  (await client.call('inbox.list', { folder })).decisions.map(({ id, title, jobTitle }) => ({
    word: id,
    about: [title, jobTitle].filter(Boolean).join(' · '),
  }));
const pages: Lookup = async (client, folder) =>
  (await client.call('wiki.list', { folder })).map(({ name, title }) => ({ word: name, about: title }));
const apps: Lookup = async (client, folder) =>
  (await client.call('apps.list', { folder })).apps.map(({ id, name }) => ({ word: id, about: name }));

const hosts: Lookup = async (client) => (await client.call('config.hosts', {})).map((word) => ({ word }));
const places: Lookup = async (client) => placesAmong(await client.call('config.hosts', {})).map((word) => ({ word }));

const starts =
  (list: 'from' | 'bases' | 'adopt'): Lookup =>
  async (client, folder) =>
    (await client.call('projects.starts', { folder }))[list].map(({ value, label, note }) => ({
      word: value,
      about: label === value ? note : label,
    }));

/** By what a command's help calls the value. */
const LOOKUPS: Record<string, Lookup> = {
  job: jobs,
  other: jobs,
  decision: decisions,
  page: pages,
  parent: pages,
  app: apps,
  host: hosts,
  'host-or-any': places,
  branch: starts('from'),
  'branch-or-job': starts('bases'),
  'path-or-branch': starts('adopt'),
};

/** What a shell may offer for the last of these words, which is the one being typed. */
export async function choicesAfter(session: Session, program: Command, words: string[]): Promise<Choice[]> {
  const typed = words.at(-1) ?? '';
  const { command, option, position } = placeAfter(program, words.slice(0, -1));
  const valuesOf = async (name: string, fixed: readonly string[] = []): Promise<Choice[]> =>
    fixed.length > 0
      ? fixed.map((word) => ({ word }))
      : // A press of Tab never starts a daemon, and shows no error.
        ((await LOOKUPS[name]?.(session.client, process.cwd()).catch(() => [])) ?? []);

  function all(): Choice[] | Promise<Choice[]> {
    if (option) return valuesOf(/<(.+)>/.exec(option.flags)?.[1] ?? '', option.argChoices);
    if (typed.startsWith('-')) return flagsOf(command);
    if (command.commands.length > 0)
      return command.commands.map((one) => ({ word: one.name(), about: one.description() }));
    const { registeredArguments: known } = command;
    const argument = known[position] ?? known.find(({ variadic }) => variadic);
    return argument ? valuesOf(argument.name(), argument.argChoices) : [];
  }
  return (await all())
    .filter(({ word }) => word.startsWith(typed))
    .map(({ word, about = '' }) => ({ word, about: shorten(oneLine(about), ABOUT_LENGTH) }));
}

/** The command that these words name, how many arguments they give it, and the option that still lacks its value. */
function placeAfter(program: Command, words: string[]): { command: Command; position: number; option?: Option } {
  let [command, position] = [program, 0];
  let option: Option | undefined;
  for (const word of words) {
    const child = command.commands.find((one) => one.name() === word);
    if (option) option = undefined;
    else if (word.startsWith('-'))
      option = command.options.find(({ long, short, required }) => required && [long, short].includes(word));
    else if (child) command = child;
    else position++;
  }
  return { command, position, option };
}

function flagsOf({ options }: Command): Choice[] {
  const own = options.flatMap(({ long, hidden, description }) =>
    long && !hidden ? { word: long, about: description } : [],
  );
  return [
    ...own.filter(({ word }) => word !== '--json'),
    { word: '--json', about: 'print data as JSON' },
    { word: '--help', about: 'show how it is used' },
  ];
}
