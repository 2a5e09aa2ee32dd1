import { dirname } from 'node:path';
import type { AgentContext } from '../../core/agent-context.ts';
import { type Contents, type Entry, type ItemKind, readLibrary, requireIn } from './library.ts';
import type { Reference } from './quote-outside-text.ts';

export type Skill = Omit<Entry, 'fields'>;

/** Where `npx skills add` puts what is for every agent. */
export const INSTALLED_SKILLS = '.agents/skills';

export const SKILLS: ItemKind<Skill> = {
  noun: 'skill',
  otherFolders: [INSTALLED_SKILLS, '.claude/skills'],
  pattern: '*/SKILL.md',
  fileOf: (name) => `${name}/SKILL.md`,
  read: ({ fields: _fields, ...skill }) => skill,
};

export function readSkills(context: AgentContext, root: string | undefined): Promise<Contents<Skill>> {
  return readLibrary(context, SKILLS, root);
}

export function referTo({ name, path, body }: Skill): Reference {
  return {
    kind: 'skill',
    name,
    text: `The person wants the job done this way. The files that it names are in ${dirname(path)}.\n\n${body}`,
  };
}

/** Their names as their files have them. */
export async function requireSkills(context: AgentContext, root: string, names: string[]): Promise<string[]> {
  if (names.length === 0) return [];
  const known = await readSkills(context, root);
  return names.map((name) => requireIn(known, 'skill', name).name);
}
