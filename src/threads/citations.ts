import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { isFile } from '../agents/file-references.ts';
import { isInside } from '../home/inside.ts';

const LARGEST_COUNTED_BYTES = 5_000_000;
const FENCED = /^ {0,3}(`{3,}|~{3,})[\s\S]*?^ {0,3}\1/gm;
/** A path that has a folder or a line. A bare `Node.js` or `user.name` is more often no file at all. */
const CITATION =
  /(?<![^\s`([*"'])(\/?(?:[\w.@-]+\/){0,30}[\w.-]{0,100}\.[a-z]\w{0,9})(?:(?::|#L)(\d+)(?:[-–]L?(\d+))?)?(?![\w/-]|\.\w)/gi;
const HOST = /^(?:[\w-]+\.)+(?:com|org|net|io|dev)(?:\/|$)/i;

/** What a report cites that is not there, each with why. */
export function falseCitations(report: string, root: string): string[] {
  const faults = Array.from(
    report.replace(FENCED, '').matchAll(CITATION),
    ([cited, path = '', first, last = first]) => {
      if ((!first && !path.includes('/')) || HOST.test(path) || path.startsWith('@')) return [];
      const file = resolve(root, path);
      if (!isInside(file, root)) return [];
      if (!isFile(file)) return `${cited}: there is no such file`;
      if (!last || statSync(file).size > LARGEST_COUNTED_BYTES) return [];
      const lines = readFileSync(file, 'utf8').replace(/\n$/, '').split('\n').length;
      return Number(last) > lines ? `${cited}: it ends at line ${lines}` : [];
    },
  );
  return [...new Set(faults.flat())];
}
