import { VERSION } from './install.ts';

/** The version and the time of the build. Two installs from git can share a version. */
export const RELEASE = `${VERSION}+${process.env.MUXCREW_BUILT_AT}`;

export function isNewer(release: string, than: string): boolean {
  const [ours, theirs] = [numbersOf(release), numbersOf(than)];
  const first = ours.findIndex((number, place) => number !== theirs[place]);
  return (ours[first] ?? 0) > (theirs[first] ?? 0);
}

function numbersOf(release: string): number[] {
  return release.split(/[.+]/).map(Number);
}
