import type { Passage } from '../../../shared/documents.ts';
import { to, useParameter } from '../../data/url.ts';

/** The address of a file in the editor, or of a document in the reader. */
export function linkToFile(
  view: '/files' | '/documents',
  project: string,
  path: string,
  passage?: Partial<Passage>,
): string {
  const { place, startLine, endLine } = passage ?? {};
  return to(view, { project, path, place, line: startLine?.toString(), end: endLine?.toString() });
}

/** The passage that the address names. */
export function usePassage(): Passage | undefined {
  const [place = null] = useParameter('place');
  const startLine = Number.parseInt(useParameter('line')[0] ?? '', 10);
  const endLine = Number.parseInt(useParameter('end')[0] ?? '', 10) || startLine;
  return startLine ? { place, startLine, endLine } : undefined;
}
