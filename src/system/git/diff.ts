import { simpleGit } from 'simple-git';
import { sectionsOf } from '../../lib/patch/sections.ts';
import { type Checkout, git, splitNul } from './run.ts';

export interface FileChange {
  path: string;
  /** Null for a binary file. */
  added: number | null;
  removed: number | null;
}

/** A rename counts as two files, so that both names are seen by whatever flags paths. */
export async function changedFiles(repo: Checkout, from: string, to: string): Promise<FileChange[]> {
  const count = (field = '-') => (field === '-' ? null : Number(field));
  return splitNul(await git(repo, ['diff-tree', '-r', '-z', '--numstat', from, to])).map((record) => {
    const [added, removed, ...path] = record.split('\t');
    return { path: path.join('\t'), added: count(added), removed: count(removed) };
  });
}

/** A patch that `git apply` takes, whatever the person's diff settings. `prefix` goes before each path. */
export async function patchBetween(repo: Checkout, from: string, to: string, prefix = ''): Promise<string> {
  const plain = [
    '--no-color',
    '--no-ext-diff',
    '--no-textconv',
    `--src-prefix=a/${prefix}`,
    `--dst-prefix=b/${prefix}`,
  ];
  const patch = await simpleGit(repo.path, { config: ['core.quotePath=false'] }).diff([...plain, from, to, '--']);
  // git gives these headers no prefix. Only a line feed ends a patch's line.
  return prefix ? patch.replace(/\n(rename|copy) (from|to) "?/g, (header) => header + prefix) : patch;
}

export interface DiffSize {
  files: number;
  added: number;
  removed: number;
}

export function sizeOf(changes: FileChange[]): DiffSize {
  const sum = (key: 'added' | 'removed') => changes.reduce((lines, file) => lines + (file[key] ?? 0), 0);
  return { files: changes.length, added: sum('added'), removed: sum('removed') };
}

/** Leaves out the hunks of the largest files, until the rest are about this long together. */
export function abridge(patch: string, longest: number, sparesFirst = false): string {
  const sections = sectionsOf(patch);
  const spared = sparesFirst ? (sections.shift() ?? '') : '';
  const tooLarge = new Set<string>();
  let length = patch.length - spared.length;
  for (const section of sections.toSorted((a, b) => b.length - a.length)) {
    if (length <= longest) break;
    tooLarge.add(section);
    length -= section.length;
  }
  return spared + sections.map((section) => (tooLarge.has(section) ? section.split(/^@@ /m, 1)[0] : section)).join('');
}
