import { findKnownSecrets } from './known.ts';

const NAME = String.raw`(?:password|passwd|secret|token|(?:api|access|private)[_ -]?key)\w{0,30}["']?`;
/** It holds nothing with which a shell goes on to something else, and begins like no path, option or variable. */
const VALUE = String.raw`((?![/.~$-]|(?:self|this|settings|config|process|os|args)\.[a-z_.]{1,100}(?![\w-]))[^\s"'\x60;&|<>(){}\\,]{8,200})(?![\w(])`;

/** Where the place alone tells that it is a secret, it may be short. It still cannot hold a second command. */
const PLACED = String.raw`["']?((?![/.~$-])[^\s"'\x60;&|<>(){}\\]{1,500})`;
const ARGUMENTS = String.raw`\b[^\n;&|]{0,500}?\s`;
const KEY_NAME = String.raw`[\w-]{0,40}?(?:password|passwd|passphrase|secret|token|api[_-]?key|(?:access|private|secret|auth)[_-]?key)`;

/** A secret by where it stands: in an address, a header, or an option that some program takes one in. */
const PLACES = [
  String.raw`\b[a-z][\w+.-]{0,30}://[^\s/:@"']{0,200}:((?![$])[^\s/"'\x60;&|<>(){}\\]{1,500})@`,
  String.raw`[?&](?:${KEY_NAME}|key|pass|pwd|auth|sig|signature)=((?![$])[^\s"'\x60;&|<>(){}\\#]{1,500})`,
  String.raw`\b(?:curl|wget|https?|xh)${ARGUMENTS}(?:-[a-z]{0,6}u|-a|--user|--proxy-user|--auth)[= ]?["']?[^\s:"']{0,200}:${PLACED}`,
  String.raw`\bAuthorization["']?: {0,9}["']?(?:[a-z-]{3,20} +|(?![a-z-]{3,20} ))${PLACED}`,
  String.raw`(?:-H|--header)[= ]?["']?(?:${KEY_NAME}|[\w-]{0,40}-(?:key|auth)|cookie): {0,9}${PLACED}`,
  String.raw`(?<![\w-])--(?!no-)(?:${KEY_NAME}|pass|requirepass)[= ]${PLACED}`,
  String.raw`\b(?:PGPASSWORD|MYSQL_PWD|REDISCLI_AUTH|SSHPASS)=${PLACED}`,
].map((pattern) => new RegExp(pattern, 'dgi'));

/** The case of a short option matters: mysql's -P is its port. */
const SHORT_OPTIONS = [
  String.raw`\b(?:mysql\w{0,10}|mariadb[\w-]{0,10})${ARGUMENTS}-p${PLACED}`,
  String.raw`\b(?:redis|valkey)-(?:cli|benchmark)${ARGUMENTS}-a +${PLACED}`,
  String.raw`\b(?:sshpass|mongo\w{0,10}|(?:docker|podman|helm registry|az) login)${ARGUMENTS}-p *${PLACED}`,
  String.raw`\b(?:sqlcmd|mosquitto_\w{3})${ARGUMENTS}-P *${PLACED}`,
].map((pattern) => new RegExp(pattern, 'dg'));

/** What secretlint has no rule for. Each captures just the secret. */
const PATTERNS = [
  ...PLACES,
  ...SHORT_OPTIONS,
  // In quotes, or as a variable is set, any value counts. Elsewhere it may be code, unless it mixes letters and digits.
  new RegExp(`${NAME}(?: {0,9}[:=] {0,9}["']|=)${VALUE}`, 'dgi'),
  new RegExp(String.raw`${NAME}(?: {1,9}(?:=|is)|:) {1,9}(?=\S{0,200}\d)(?=\S{0,200}[a-z])${VALUE}`, 'dgi'),
  // secretlint knows these too, but is not loaded for a title or a label.
  /(?<![\w-])((?:gh[pousr]|github_pat|npm|hf|shp(?:at|ss|ca|pa)|lin_api)_\w{30,}|glpat-[\w-]{20,}|SG\.[\w-]{20,}\.[\w-]{20,})/dg,
  /\bBearer ([\w.~+/=-]{20,})/dg,
  /(?<![\w-])(AKIA[A-Z\d]{16}|sk-(?![a-z]+(?:-[a-z]+){3,}(?![\w-]))[\w-]{20,}|[sr]k_live_\w{16,}|AIza[\w-]{35}|x(?:ox[abprs]|app)-[\w-]{10,}|eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]*|[\w-]{24,26}\.[\w-]{6}\.[\w-]{27,38})/dg,
];
const PRIVATE_KEY = /BEGIN [A-Z ]{0,20}PRIVATE KEY(?:(?!END |BEGIN )[\s\S]){0,20000}/g;
const KEY_LINE = /[A-Za-z\d+/=]{32,}|(?<=^[-+ ]?)[A-Za-z\d+/=]{12,}$/gm;
/** Of a wider find only such runs are hidden, so that no command can hide inside what looks like a key. */
const SECRET_PART = /[\w+=][\w+=-]{5,}/g;

type Range = readonly [start: number, end: number];

/** The quick half of `findSecrets`, for where there is no time to load the rest. */
export function findPlainSecrets(text: string): Range[] {
  const keys = Array.from(text.matchAll(PRIVATE_KEY), (key) => partsOf(key[0], key.index, KEY_LINE));
  return [
    ...findKnownSecrets(text),
    ...keys.flat(),
    ...PATTERNS.flatMap((pattern) => Array.from(text.matchAll(pattern), ({ indices }) => indices?.[1] as Range)),
  ];
}

/** Where a text holds what looks like a credential. */
export async function findSecrets(content: string): Promise<Range[]> {
  const [{ secretLintProfiler }, { lintSource }, { rules }] = await Promise.all([
    import('@secretlint/profiler'),
    import('@secretlint/core'),
    import('@secretlint/secretlint-rule-preset-recommend'),
  ]);
  // It keeps every mark for ever and searches them all at each new one, so a long-lived process would slow to a crawl.
  secretLintProfiler.mark = () => {};
  // Its one other rule lets a comment in the text switch these off.
  const used = rules.filter(({ meta }) => meta.type === 'scanner').map((rule) => ({ id: rule.meta.id, rule }));
  const { messages } = await lintSource({
    source: { content, filePath: 'text.md', ext: '.md', contentType: 'text' },
    options: { config: { rules: used } },
  });
  const linted = messages.flatMap(({ range: [start, end] }) => {
    const found = content.slice(start, end);
    return partsOf(found, start, /[\s;|]/.test(found) ? KEY_LINE : SECRET_PART);
  });
  return [...findPlainSecrets(content), ...linted];
}

export const maskSecrets = async (text: string) => mask(text, await findSecrets(text));
export const maskPlainSecrets = (text: string) => mask(text, findPlainSecrets(text));

function mask(text: string, ranges: Range[]): string {
  let [masked, at] = ['', 0];
  for (const [start, end] of ranges.sort((a, b) => a[0] - b[0])) {
    if (start >= at) masked += `${text.slice(at, start)}••••`;
    at = Math.max(at, end);
  }
  return masked + text.slice(at);
}

function partsOf(text: string, offset: number, part: RegExp): Range[] {
  return Array.from(text.matchAll(part), ({ 0: { length }, index }) => [offset + index, offset + index + length]);
}
