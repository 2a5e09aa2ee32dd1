/** What secretlint has no rule for. The first is a value of letters and digits under a name that says what it is. */
const PATTERNS = [
  /(?:password|passwd|secret|token|api[_ -]?key|access[_ -]?key)["']?\s{0,9}(?:[:=]|\bis\b)\s{0,9}["'`]?(?=[\w+/=!@#%^*.-]{0,200}\d)(?=[\w+/=!@#%^*.-]{0,200}[a-z])([\w+/=!@#%^*.-]{8,})/dgi,
  /\bBearer ([\w.~+/=-]{20,})/dg,
  /(?<![\w-])(AKIA[A-Z\d]{16}|sk-[\w-]{20,}|[sr]k_live_\w{16,}|AIza[\w-]{35}|x(?:ox[abprs]|app)-[\w-]{10,}|eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]*|[\w-]{24,26}\.[\w-]{6}\.[\w-]{27,38})/dg,
  /-----BEGIN [A-Z ]*PRIVATE KEY-----([^-]*)/dg,
];
/** Only such runs are hidden, so that no part of a command can hide inside what looks like a key. */
const SECRET_PART = /[\w+=][\w+=-]{5,}/g;

type Range = readonly [start: number, end: number];

/** The quick half of `findSecrets`, for where there is no time to load the rest. */
export function findPlainSecrets(text: string): Range[] {
  return PATTERNS.flatMap((pattern) => Array.from(text.matchAll(pattern), ({ indices }) => indices?.[1] as Range));
}

/** Where a text holds what looks like a credential, in order. */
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
  return [...findPlainSecrets(content), ...messages.map(({ range }) => range)].sort((a, b) => a[0] - b[0]);
}

export async function maskSecrets(text: string): Promise<string> {
  let [masked, at] = ['', 0];
  for (const [start, end] of await findSecrets(text)) {
    if (end <= at) continue;
    const from = Math.max(start, at);
    masked += text.slice(at, from) + text.slice(from, end).replace(SECRET_PART, '••••');
    at = end;
  }
  return masked + text.slice(at);
}
