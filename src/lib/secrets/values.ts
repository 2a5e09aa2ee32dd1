// Which values in an environment or a settings file are secrets. A wrong yes would mask an ordinary word in commits.

type Pair = [name: string, value: string];

const SHORTEST = 6;
const LONGEST = 10_000;
/** Any value under such a name is a secret. */
const SURE_NAME =
  /(secret|token|password|passwd|passphrase|(^|[_.-])(pass|pw|pat|salt|credentials)|[_.-]pwd|(api|access|secret|private|auth|master|signing|encryption|license)[_.-]?key)$/i;
/** Under such a name it must also mix letters and digits. */
const LIKELY_NAME = /secret|token|passw|credential|(^|[_.-])(key|auth)s?([_.-]|$)/i;
const OTHER_NAME = /[_.-](file|path|dir|sock|name|user|type|header|prefix)$|public/i;
const PLACEHOLDER =
  /^(postgres(ql)?|password|secret|change_?me|example|default|development|localhost|testing|unused|disabled|enabled|ollama|lm-?studio|placeholder|required|optional|string)$/i;
const PAIR =
  /([\w.-]{1,100})["']?[ \t]{0,20}[=:][ \t]{0,20}(?:"([^"]{0,10000})"|'([^']{0,10000})'|([^\s{[][^\r\n]{0,10000}))/g;

const isMixed = (value: string) => /\d/.test(value) && /[a-z]/i.test(value);
const isRandom = (value: string) => (value.match(/[a-z\d]{20,}/gi) ?? []).some(isMixed);
const isPath = (value: string) =>
  /^(~|\.{0,2})\/[\w.-]+\//.test(value) && !(/^[\w+/=]{30,}$/.test(value) && /\d/.test(value) && /[A-Z]/.test(value));

export const secretsOfEnvironment = (env: Record<string, string>) => secretsAmong(Object.entries(env));

/** Of a file such as `.env`, in any of the usual ways of naming a value. There a random text counts wherever it stands. */
export function secretsOfFile(content: string): string[] {
  const text = content.replaceAll('\\/', '/');
  const pairs = Array.from(
    text.matchAll(PAIR),
    ([, name = '', double, single, bare = '']): Pair => [name, double ?? single ?? bare.replace(/\s#.*/, '').trim()],
  );
  const random = (text.match(/[\w+-]{20,}/g) ?? []).filter((word) => word.length <= LONGEST && isRandom(word));
  return [...secretsAmong(pairs), ...random];
}

function secretsAmong(pairs: Pair[]): string[] {
  const found = pairs.map(secretsIn);
  // A password like `rabbitmq` is also a name, a user or a host beside it.
  const inTheOpen = pairs
    .map(([name, value], at) => `${name} ${(found[at] ?? []).reduce((rest, one) => rest.replace(one, ''), value)}`)
    .join(' ')
    .toLowerCase();
  return found
    .flat()
    .filter((value) => value.length >= SHORTEST && value.length <= LONGEST && !PLACEHOLDER.test(value))
    .filter((value) => !(/^[a-z_-]+$/i.test(value) && inTheOpen.includes(value.toLowerCase())))
    .flatMap((value) => [value, encodeURIComponent(value.toWellFormed()), JSON.stringify(value).slice(1, -1)]);
}

function secretsIn([name, value]: Pair): string[] {
  const [, user = '', password] = /:\/\/([^\s/:@]*)(?::([^\s/]+))?@/.exec(value) ?? [];
  const parts = [
    ...(password ? new Set([password, percentDecoded(password)]) : isRandom(user) ? [user] : []),
    ...(/(?:^|[;&? ])(?:password|pwd|accountkey)=([^;&\s]+)/i.exec(value)?.slice(1) ?? []),
    ...(/webhook/i.test(name)
      ? value.split(/[/?=&]/).filter((part) => part.length >= 16 && isMixed(part) && !part.includes('.'))
      : []),
  ];
  const isLikely = LIKELY_NAME.test(name) && value.length >= 10 && isMixed(value) && !value.includes('://');
  const isWhole =
    (SURE_NAME.test(name) || isLikely) && !OTHER_NAME.test(name) && !isPath(value) && !/^\$[{\w]\w*\}?$/.test(value);
  // Each line by itself, since a diff or a quotation puts marks between them.
  return [...parts, ...(isWhole ? value.split(/\r?\n/) : [])];
}

const percentDecoded = (text: string) =>
  new URLSearchParams(`a=${text.replace(/[+&]/g, encodeURIComponent)}`).get('a') ?? text;
