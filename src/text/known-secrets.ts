// The values of secrets that this process has handed to jobs. They are masked wherever they turn up, whatever their shape.
import type { Environment } from '../process/environment.ts';

const SHORTEST = 6;
const LONGEST = 10_000;
const SECRET_NAME =
  /secret|token|passw|passphrase|credential|(^|[_.-])(key|pass|pw|pat|auth|salt|dsn|webhook)s?([_.-]|$)|[a-z]key$|_pwd$/i;
/** Names of what goes with a secret. */
const OTHER_NAME =
  /[_.-](file|path|dir|sock|name|user|type|header|method|provider|enabled|store|backend)$|public|^GIT_CONFIG_/i;
/** Masking these would spoil ordinary sentences, and hide nothing. */
const PLACEHOLDER =
  /^(postgres(ql)?|password|secret|changeme|example|default|development|localhost|testing|unused|disabled|enabled)$/i;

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
  for (const value of known)
    for (let at = text.indexOf(value); at !== -1; at = text.indexOf(value, at + value.length))
      found.push([at, at + value.length]);
  return found;
}

export function secretsOfEnvironment(env: Environment): string[] {
  return secretsAmong(Object.entries(env), (name) => SECRET_NAME.test(name));
}

/** Of a file such as `.env`, in any of the usual ways of naming a value. There a value that looks random counts under any name. */
export function secretsOfFile(text: string): string[] {
  const pairs = Array.from(
    text.matchAll(
      /([\w.-]{1,100})["']?[ \t]{0,20}[=:][ \t]{0,20}(?:"([^"]{0,10000})"|'([^']{0,10000})'|([^\s{[][^\r\n]{0,10000}))/g,
    ),
    ([, name = '', double, single, bare = '']): [string, string] => [
      name,
      double ?? single ?? bare.replace(/\s#.*/, '').trim(),
    ],
  );
  const isRandom = (value: string) => /^[\w+/=-]{20,}$/.test(value) && /\d/.test(value) && /[a-z]/i.test(value);
  return secretsAmong([...pairs, ['', text.trim()]], (name, value) => SECRET_NAME.test(name) || isRandom(value));
}

function secretsAmong(pairs: [string, string][], isSecret: (name: string, value: string) => boolean): string[] {
  return pairs
    .flatMap(([name, value]) => [
      /:\/\/[^\s/:@]*:([^\s/]+)@/.exec(value)?.[1] ?? '',
      // Each line by itself, since a diff or a quotation puts marks between them.
      ...(isSecret(name, value) && !OTHER_NAME.test(name) && !/^(~|\.{0,2})\/[\w.-]+\//.test(value)
        ? value.split(/\r?\n/)
        : []),
    ])
    .filter((value) => value.length >= SHORTEST && value.length <= LONGEST && !PLACEHOLDER.test(value))
    .flatMap((value) => [value, encodeURIComponent(value.toWellFormed()), JSON.stringify(value).slice(1, -1)]);
}
