import { sep } from 'node:path';

/** Whether an absolute, normalised path is the folder itself or lies below it. */
export function isInside(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** The form that all spellings of a name share on a Mac, whose disks ignore case and how an accent is encoded. */
export const folded = (name: string) => name.normalize('NFC').toUpperCase().toLowerCase();

/** For keeping something out of a folder. Letting it in goes by `isInside`. */
export function mayBeInside(path: string, folder: string): boolean {
  return isInside(folded(path), folded(folder));
}
