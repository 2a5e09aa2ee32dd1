/** A window's name holds only letters, digits and dashes of the title, because tmux would execute a `#(…)` in it. */
export function windowName(jobId: string, title: string): string {
  const words = title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const slug = Array.from(words.join('-')).slice(0, 12).join('').replace(/-$/, '');
  return `${jobId.slice(0, 4)} ${slug}`.trim();
}
