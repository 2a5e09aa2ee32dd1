import { type Command, Option } from 'commander';
import { MOST_HITS } from '../../../knowledge/search/limits.ts';
import { citationOf, describeOrigin } from '../../../lib/markdown/citations.ts';
import { shorten } from '../../../lib/text/clip.ts';
import { oneLine } from '../../../lib/text/visible.ts';
import { excerptOf } from '../../../lib/text/words.ts';
import { wholeNumber } from '../numbers.ts';
import { withProgress } from '../progress.ts';
import { addCommand, type Session } from '../session.ts';

export function define(program: Command): void {
  addCommand(
    program,
    'search <query...>',
    "search this project's code or documents, by meaning and by name",
    'search "where are refunds rounded?"',
    'search parseInvoice',
  )
    .option('-n, --limit <count>', 'how many hits to show (default: 10, at most 100)', wholeNumber)
    .addOption(new Option('--by <ranking>', 'use only one of the two rankings').choices(['words', 'meaning']))
    .handle(search);
}

async function search(
  session: Session,
  words: string[],
  { limit = 10, by }: { limit?: number; by?: 'words' | 'meaning' },
): Promise<void> {
  const { paint } = session;
  const query = words.join(' ');
  const { hits, warnings, ...origin } = await withProgress(
    session,
    session.call('index.search', { limit, by, query, folder: process.cwd(), env: session.env }),
  );
  session.warn(...warnings);
  const render = (hit: (typeof hits)[number]) => [
    `${paint.bold(oneLine(citationOf(hit)))}  ${paint.dim(oneLine(hit.symbol ?? ''))}`.trimEnd(),
    ...excerptOf(hit.text, query, 2).map(
      (line) => `  ${shorten(oneLine(line.trim()), (process.stdout.columns || 200) - 3)}`,
    ),
  ];
  await session.print(
    hits.map((hit) => ({ ...hit, ...origin })),
    () =>
      [
        ...hits.flatMap(render),
        ...(hits.length === limit && limit < MOST_HITS
          ? [paint.dim(`These are the best ${limit}. --limit shows more.`)]
          : []),
        paint.dim(`${hits.length > 0 ? 'From' : 'Nothing was found in'} ${oneLine(describeOrigin(origin))}.`),
      ].join('\n'),
  );
}
