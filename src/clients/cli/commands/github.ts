import { basename, resolve } from 'node:path';
import type { Command } from 'commander';
import { oneLine } from '../../../lib/text/visible.ts';
import { describeImport } from '../../shared/job-extras.ts';
import { collect } from '../job-options.ts';
import { wholeNumber } from '../numbers.ts';
import { addCommand, type Session, subcommandsOf } from '../session.ts';

export function define(program: Command): void {
  const github = addCommand(
    program,
    'github',
    'clone a project or import its issues, through gh',
    'github import --label bug',
  );
  const sub = subcommandsOf(github);
  sub('clone <repository> [folder]', 'clone a repository, and add it as a project', 'clone OWNER/NAME').handle(clone);
  sub('import', 'file open issues in the backlog; none starts, and none is filed twice', 'import', 'import 12 15')
    .argument('[numbers...]', 'only these issues', (typed, earlier: number[] = []) => [...earlier, wholeNumber(typed)])
    .option('--label <name>', 'only those with this label; can be repeated', collect)
    .option('--limit <count>', 'at most this many new jobs (default: 100)', wholeNumber)
    .option('--engine <id>', 'the agent CLI for these jobs')
    .handle(importIssues);
}

async function clone(session: Session, repository: string, folder: string | undefined): Promise<void> {
  const project = await session.call('github.clone', {
    repository,
    into: resolve(folder ?? basename(repository, '.git')),
    env: session.env,
  });
  await session.print(project, () => `Added ${oneLine(project.path)}`);
}

async function importIssues(
  session: Session,
  numbers: number[],
  { label: labels, ...options }: { label?: string[]; limit?: number; engine?: string },
): Promise<void> {
  const result = await session.call('github.import', {
    folder: process.cwd(),
    numbers,
    labels,
    ...options,
    env: session.env,
  });
  await session.print(result, () =>
    [...result.jobs.map(({ id, title }) => `${id}  ${oneLine(title)}`), describeImport(result)].join('\n'),
  );
}
