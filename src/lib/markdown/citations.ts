interface Spot {
  path: string;
  startLine: number;
  endLine: number;
  place: string | null;
}

/** Such as `cart.js:3-9`, `deck.pptx, slide 2` or `sums.xlsx, sheet May, rows 1-40`. */
export function citationOf({ path, startLine, endLine, place }: Spot): string {
  const span = startLine === endLine ? `${startLine}` : `${startLine}-${endLine}`;
  if (!place) return `${path}:${span}`;
  if (!place.startsWith('sheet ')) return `${path}, ${place}`;
  return `${path}, ${place}, ${startLine === endLine ? 'row' : 'rows'} ${span}`;
}

/** Which state of the files an answer is about. */
export function describeOrigin({ branch, commit }: { branch: string | null; commit: string | null }): string {
  return commit ? `${branch ?? 'a detached HEAD'} at ${commit.slice(0, 8)}` : (branch ?? 'the folder as it is');
}

export function describeProgress({ phase, done, total }: { phase: string; done: number; total: number }): string {
  const what = { files: 'Reading files', model: 'Downloading the model', vectors: 'Learning what they mean' }[phase];
  if (phase !== 'model') return `${what}: ${done} of ${total}`;
  return `${what}: ${(done / 1e6).toFixed(1)} of ${(total / 1e6).toFixed(1)} MB`;
}
