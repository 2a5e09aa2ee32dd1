// The values of secrets that this process has handed to jobs. They are masked wherever they turn up, whatever their shape.

const known = new Set<string>();
const listeners = new Set<(added: string[]) => void>();

export const knownSecrets = () => [...known];

export function learnSecrets(values: string[]): void {
  const added = [...new Set(values)].filter((value) => !known.has(value));
  for (const value of added) known.add(value);
  if (added.length > 0) for (const listener of listeners) listener(added);
}

/** Gives the function that stops listening. */
export function onNewSecrets(listener: (added: string[]) => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function findKnownSecrets(text: string): [start: number, end: number][] {
  const found: [number, number][] = [];
  for (const value of known) {
    const isWord = /^[a-z]+$/i.test(value);
    for (let at = text.indexOf(value); at !== -1; at = text.indexOf(value, at + value.length)) {
      const end = at + value.length;
      // A password that is a word is none inside a longer word.
      if (!isWord || !/[a-z]/i.test((text[at - 1] ?? '') + (text[end] ?? ''))) found.push([at, end]);
    }
  }
  return found;
}
