// A project's set-up for an agent CLI. It comes from the person's checkout, so that no agent can change it.

import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { parse } from 'smol-toml';
import { globSync } from 'tinyglobby';
import type { CliSurvey } from '../../core/projects/cli-settings.ts';
import { rulesFor } from '../../core/projects/grants.ts';
import { trustInContent } from '../../core/projects/settings.ts';
import type { Engine } from '../../engines/contract.ts';
import type { CliSetup, ProjectFiles, TrustedSettings } from '../../engines/setup-types.ts';
import { readFrontMatter } from '../../knowledge/agents/front-matter.ts';
import { orUndefined } from '../../lib/or-undefined.ts';
import { messageOf, Refusal } from '../../lib/refusal.ts';
import { decodeText } from '../../lib/text/file.ts';
import { splitNul, tryGit } from '../../system/git/run.ts';
import { isInside } from '../../system/home/inside.ts';
import type { Site } from '../jobs/site.ts';

const LARGEST_FILE_BYTES = 200_000;
/** Of all instruction files together. The agent is told where the rest are. */
const LONGEST_NOTES = 60_000;
const MOST_NOTES = 200;
/** The settings of a skill, command or sub-agent that only describe or narrow it. Others can run or allow something. */
const KEPT_FIELDS = [
  'name',
  'description',
  'when_to_use',
  'argument-hint',
  'disable-model-invocation',
  'user-invocable',
  'model',
  'tools',
  'disallowedTools',
  'skills',
  'context',
  'agent',
];

interface Item {
  name: string;
  path: string;
  fields: Record<string, unknown>;
  body: string;
}

/** The project's settings for the job's CLI that are in force, with the person's own rules. */
export async function cliSettingsOf(site: Site, engine: Engine, isBeside = false) {
  const { job, store, project, repo } = site;
  const projects = job.survey.clis?.[engine.id] ?? {};
  const persons = await personsRulesFor(site, engine, isBeside);
  const { needsTrust, ownRules = {}, fault = persons.fault } = projects;
  if (fault)
    throw new Refusal(
      'invalid',
      `${fault} Its rules could not be kept to, so the agent was not started. Mend it, then retry.`,
    );
  const isTrusted = needsTrust && (await trustInContent(store.db, job.projectId, needsTrust.digest));
  const trusted: TrustedSettings = isTrusted ? needsTrust.settings : {};
  // In place, the agent could have written the person's own file.
  const rules = [...(trusted.rules ?? [])];
  for (const [file, own] of Object.entries(project.inPlace ? {} : ownRules))
    if ((await tryGit(repo, ['check-ignore', '--quiet', file])).exitCode === 0) rules.push(...own);
  return {
    ...trusted,
    rules,
    denied: both(projects.denied, persons.denied),
    alwaysAsk: both(projects.alwaysAsk, persons.alwaysAsk),
    neverRun: both(projects.neverRun, persons.neverRun),
    askBefore: both(projects.askBefore, persons.askBefore),
  };
}

const both = <Rule>(first?: Rule[], second?: Rule[]) => (first && second ? [...first, ...second] : (first ?? second));

/** On a host, those of its own home folder hold as well. The CLI there cannot keep to those here by itself. */
async function personsRulesFor({ hosts, clis, repo }: Site, engine: Engine, isBeside: boolean): Promise<CliSurvey> {
  const own = await clis.personsRules(engine, isBeside, repo.env);
  if (clis === hosts.local.clis) return own;
  const here = await hosts.local.clis.personsRules(engine, true, repo.env);
  return {
    fault: own.fault ?? here.fault,
    denied: both(own.denied, here.denied),
    alwaysAsk: both(own.alwaysAsk, here.alwaysAsk),
    neverRun: both(own.neverRun, here.neverRun),
    askBefore: both(own.askBefore, here.askBefore),
  };
}

/** What holds in each of the job's other repositories, by its own settings. */
export function rulesBeside(site: Site, engine: Engine) {
  return Promise.all(
    site.others.map(async (other) => {
      const { job, settings, workplace, repo, store } = other;
      const [cli, rules] = await Promise.all([
        cliSettingsOf(other, engine, true),
        rulesFor(store.db, job, settings, site.clis.host),
      ]);
      const { deniedBeside = (rule: unknown) => [rule] } = engine.project ?? {};
      const root = workplace.path;
      return {
        worktree: {
          root,
          rules: [...rules, ...(settings.mode === 'reviewed' ? [] : cli.rules)],
          neverWrite: settings.never_write,
          askBefore: cli.askBefore,
        },
        // Where a command runs cannot always be told from its text, so these hold in every repository.
        alwaysAsk: [...settings.always_ask, ...(cli.alwaysAsk ?? [])],
        neverRun: cli.neverRun ?? [],
        denied: cli.denied?.flatMap((rule) => deniedBeside(rule, root)) ?? [],
        guardedFolders: cli.denied || cli.askBefore ? [repo.path] : [],
      };
    }),
  );
}

/** `warnings` gets the files that cannot be used. */
export async function instructingFiles(
  site: Site,
  { project: files }: Engine,
  scratch: string,
  warnings: string[],
): Promise<CliSetup | undefined> {
  if (!files) return undefined;
  const read = (folders: string[], pattern: string) => itemsIn(site, files, folders, pattern, warnings);
  const [skills, commands, agents] = [
    read(files.skills, '*/SKILL.md'),
    read(files.commands, '**/*.{md,toml}'),
    read(files.agents, '**/*.{md,toml}'),
  ];
  const inWorktree = (path: string) =>
    [path.slice(site.repo.path.length + 1)].find((one) => existsSync(join(site.workplace.path, one))) ?? path;
  const asCommand = ({ name, body, path }: Item) => [
    name,
    basename(path) === 'SKILL.md' ? `This skill's files are in ${dirname(inWorktree(path))}.\n\n${body}` : body,
  ];
  const own = commands.filter(({ path }) => isInside(path, site.repo.path));
  return {
    notes: (await Promise.all([notesOf(site, files), ...site.others.map((one) => notesBeside(one, files))])).flat(),
    skills: skills.map(({ name, fields, path }) => ({
      name,
      description: String(fields.description ?? ''),
      path: inWorktree(path),
    })),
    agents: agents.flatMap(({ name, fields, body }) => {
      const forbidden = files.forbiddenTo ? files.forbiddenTo(fields) : [];
      const named = { name: String(fields.name ?? name), description: String(fields.description ?? '') };
      return forbidden && !files.takesCopies ? { ...named, instructions: body, forbidden } : [];
    }),
    commands: Object.fromEntries([...skills, ...commands].reverse().map(asCommand)),
    folder:
      files.takesCopies && skills.length + own.length + agents.length > 0
        ? writeCopies(join(scratch, 'project'), { skills, commands: own, agents })
        : undefined,
  };
}

/** A repository that you have only cloned must not be able to put your other files into a prompt. */
function textIn(top: string, file: string): string | undefined {
  const found = orUndefined(() => statSync(file));
  const isUsable = found?.isFile() && found.size <= LARGEST_FILE_BYTES && isInside(realpathSync(file), top);
  return isUsable ? decodeText(readFileSync(file), file) : undefined;
}

async function notesOf({ repo }: Site, { notes: lists }: ProjectFiles): Promise<CliSetup['notes']> {
  const { stdout } = await tryGit(repo, ['ls-files', '-z', '--', ...lists.flat().map((name) => `:(glob)**/${name}`)]);
  const folders = [...new Set(['.', ...splitNul(stdout).map(dirname)])].sort(
    (a, b) => a.split('/').length - b.split('/').length,
  );
  let room = LONGEST_NOTES;
  return folders.slice(0, MOST_NOTES).flatMap((folder) =>
    lists.flatMap((names) => {
      const path = names.map((name) => join(folder, name)).find((one) => existsSync(join(repo.path, one)));
      if (!path) return [];
      const text = orUndefined(() => textIn(repo.path, join(repo.path, path)));
      const fits = text !== undefined && text.length <= room;
      if (fits) room -= text.length;
      return { path, text: fits ? text : undefined };
    }),
  );
}

async function notesBeside(other: Site, files: ProjectFiles): Promise<CliSetup['notes']> {
  const notes = await notesOf(other, files);
  return notes.map((note) => ({ ...note, path: `../${basename(other.workplace.path)}/${note.path}` }));
}

function itemsIn({ repo }: Site, files: ProjectFiles, folders: string[], pattern: string, warnings: string[]): Item[] {
  return folders.flatMap((named) => {
    const isPersons = named.startsWith('~');
    const folder = isPersons ? join(files.personsFolder(repo.env), named.slice(1)) : join(repo.path, named);
    const paths = existsSync(folder) ? globSync(pattern, { cwd: folder, deep: 4 }).sort() : [];
    return paths.flatMap((file) => {
      const path = join(folder, file);
      try {
        const text = textIn(isPersons ? '/' : repo.path, path);
        if (text === undefined) throw new Error('It is a link out of the project, or over the limit of 200 KB.');
        const name = file.replace(/(\/SKILL)?\.\w+$/, '').replaceAll('/', ':');
        return {
          name,
          path,
          ...(file.endsWith('.toml') ? fromToml(text) : withFields(text)),
        };
      } catch (error) {
        warnings.push(`${path} was left out. ${messageOf(error)}`);
        return [];
      }
    });
  });
}

function fromToml(text: string): Pick<Item, 'fields' | 'body'> {
  const { prompt, developer_instructions: instructions, name, description } = parse(text);
  return { fields: { name, description }, body: String(prompt ?? instructions ?? '') };
}

/** The CLIs take a hint like `[file] [line]` as text, which YAML does not. */
function withFields(text: string): Pick<Item, 'fields' | 'body'> {
  return readFrontMatter(
    text.replace(/^(argument-hint:)[ \t]+([^"'\r\n][^\r\n]*)/m, (_, key, hint) => `${key} ${JSON.stringify(hint)}`),
  );
}

/** A skill's other files are linked. */
function writeCopies(top: string, kinds: Record<string, Item[]>): string {
  rmSync(top, { recursive: true, force: true });
  for (const [kind, items] of Object.entries(kinds))
    for (const { name, path, fields, body } of items) {
      const isSkill = kind === 'skills';
      const file = join(top, kind, isSkill ? `${name}/SKILL.md` : `${name.replaceAll(':', '/')}.md`);
      const lines = KEPT_FIELDS.flatMap((key) => {
        const value = fields[key.toLowerCase().replace(/[-_]/g, '')];
        return value === undefined
          ? []
          : `${key}: ${/^(true|false)$/.test(String(value)) ? value : JSON.stringify(value)}`;
      });
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
      writeFileSync(file, `---\n${lines.join('\n')}\n---\n${body}\n`);
      for (const other of isSkill ? readdirSync(dirname(path)) : [])
        if (other !== 'SKILL.md') symlinkSync(join(dirname(path), other), join(dirname(file), other));
    }
  return top;
}
