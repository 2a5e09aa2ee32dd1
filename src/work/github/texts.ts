// A card has one text to edit. For several new pull requests it holds them all, each after the first under a heading.
import { partsOf, repositoryOf } from '../jobs/parts.ts';
import type { Task } from '../jobs/types.ts';
import type { JobChange } from '../jobs/write.ts';

const HEADING = /^===== Pull request in (.+) =====\r?$/m;

export function joinPullTexts(texts: { part: Task; text: string }[]): string {
  return texts
    .map(({ part, text }, index) => (index === 0 ? text : `===== Pull request in ${repositoryOf(part)} =====\n${text}`))
    .join('\n\n');
}

/** Gives each part its own piece of an approved text. One whose piece was taken out keeps the text that it had. */
export function withPullTexts(job: Task, approved: string | undefined, isDraft: boolean): JobChange {
  const all = partsOf(job);
  const [opening, ...rest] = (all.length > 1 && approved?.split(HEADING)) || [approved];
  const named = new Map(rest.flatMap((name, index) => (index % 2 === 0 ? [[name, rest[index + 1]?.trim()]] : [])));
  const first = all.find((part) => part.commit && !part.pull?.isOpen);
  const parts = Object.fromEntries(
    all.map((part) => {
      const text = named.get(repositoryOf(part)) || (part === first && opening?.trim()) || part.pullText.text;
      return [part.projectId, { pullText: { text, isDraft } }];
    }),
  );
  return { ...parts[job.projectId], parts };
}
