/** A patch's part for each file. No line within a part can begin like one, since each has a mark before it. */
export function sectionsOf(patch: string): string[] {
  return patch ? patch.split(/(?<=\n)(?=diff --git )/) : [];
}
