const MARKS: [RegExp, string][] = [
  [/\0/, 'It has NUL characters, as a file in UTF-16 does. Save it as UTF-8.'],
  [/^\s*```/, 'Remove the lines of ``` around it.'],
  [/[\u00a0\u2007\u200b\u202f\u3000]/, 'It has a no-break or invisible space. Use plain spaces.'],
];

/** For a line that could not be parsed: what copying or saving has left in it, which its author may not see. */
export function adviceOnStrayMarks(line = ''): string | undefined {
  return MARKS.find(([mark]) => mark.test(line))?.[1];
}

/** Where YAML has a no-break space after a key's colon. It then sees no key there, and may blame another line. */
export function findHiddenKey(yaml: string): number | undefined {
  return /^[ \t]*(?:- +)?\w[\w-]*:[\u00a0\u2007\u200b\u202f\u3000]/m.exec(yaml)?.index;
}
