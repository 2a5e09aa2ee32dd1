import { existsSync, readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { isFile } from '../../knowledge/agents/file-references.ts';
import { isInside } from '../../system/home/inside.ts';

const LARGEST_COUNTED_BYTES = 5_000_000;
const CITATION = /^([^\s:#]{1,300})(?:(?::|#L)(\d+)(?:[-–]L?(\d+))?(?::\d+)?)?$/;
const EXTENSION = /\.\p{L}\w{0,9}$/u;
const ENDINGS_OF_HOSTS = /\.(com|org|net|io|dev|ai|app|local|internal)$/i;

/** What a report cites that is not there, each with why. */
export function falseCitations(report: string, root: string): string[] {
  const faults = [...new Set(wordsOutsideBlocks(report))].map((cited) => {
    const [, path = '', first, last = first] = CITATION.exec(cited) ?? [];
    const file = resolve(root, path);
    if (!isCitation(path, first !== undefined, root) || !isInside(file, root)) return undefined;
    if (!isFile(file)) return `${cited}: there is no such file${path.includes('/') ? '' : " at the project's root"}`;
    if (!last || statSync(file).size > LARGEST_COUNTED_BYTES) return undefined;
    const lines = readFileSync(file, 'utf8').replace(/\n$/, '').split('\n').length;
    return Number(last) > lines ? `${cited}: it ends at line ${lines}` : undefined;
  });
  return faults.filter((fault) => fault !== undefined);
}

/** A bare `Node.js`, an `and/or`, a `12:30` and a host are no files. */
function isCitation(path: string, hasLine: boolean, root: string): boolean {
  const [top = '', ...rest] = path.split('/');
  if (/^[@~$]|[*{<\0]/.test(path)) return false;
  if (rest.length === 0)
    return hasLine && (isFile(join(root, path)) || (EXTENSION.test(path) && !ENDINGS_OF_HOSTS.test(path)));
  const isHost = /\w\.\w/.test(top) && !existsSync(join(root, top));
  return !isHost && (hasLine || EXTENSION.test(path));
}

function wordsOutsideBlocks(report: string): string[] {
  let isInBlock = false;
  const prose = report.split('\n').filter((line) => {
    const isFence = /^\s*(```|~~~)/.test(line);
    if (isFence) isInBlock = !isInBlock;
    return !isFence && !isInBlock;
  });
  const words = prose.join(' ').split(/[\s`*"]+|\]\(/);
  return words.filter((word) => word.length < 400).map((word) => word.replace(/^[(['‘]{1,3}|[)\]'’.,;:!?]{1,5}$/g, ''));
}
