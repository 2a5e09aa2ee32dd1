const ROOMY = 36;
const NARROWEST = 12;

/** Columns are equal where all have room. Elsewhere the one with the cursor gets it, and empty ones give theirs up. */
export function widthsOf(counts: number[], focused: number, total: number): number[] {
  const isRoomy = total >= ROOMY * counts.length;
  const least = Math.min(NARROWEST, Math.floor((total - 28) / (counts.length - 1)));
  const widths = counts.map((_, index) =>
    isRoomy ? 0 : index === focused ? Math.min(ROOMY, total - least * (counts.length - 1)) : least,
  );
  const growing = counts.flatMap((count, index) => (isRoomy || count > 0 || index === focused ? index : []));
  // A column at a time goes to the narrowest, so that they even out.
  for (let spare = total - widths.reduce((sum, width) => sum + width); spare > 0; spare--) {
    const narrowest = growing.reduce((best, index) => ((widths[index] ?? 0) < (widths[best] ?? 0) ? index : best));
    widths[narrowest] = (widths[narrowest] ?? 0) + 1;
  }
  return widths;
}
