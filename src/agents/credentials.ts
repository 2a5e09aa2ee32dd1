import { Refusal } from '../refusal.ts';

/** What secretlint has no rule for: a value that mixes letters and digits, given to a name that says what it is. */
const ASSIGNED =
  /(?:password|passwd|secret|token|api[_ -]?key)["']?\s*(?:[:=]|\bis\b)\s*["'`]?(?=[\w+/=!@#%^&*-]*\d)(?=[\w+/=!@#%^&*-]*[a-z])[\w+/=!@#%^&*-]{8,}/i;
const KNOWN_PREFIX =
  /\b(?:AKIA[A-Z\d]{16}|sk-[\w-]{20,}|[sr]k_live_\w{16,}|AIza[\w-]{35}|eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.)|-----BEGIN [A-Z ]*PRIVATE KEY/;

/** For text that goes into prompts again and again. The refusal never repeats what it found. */
export async function refuseCredentials(text: string): Promise<void> {
  const line = await lineWithCredential(text);
  if (line === undefined) return;
  throw new Refusal(
    'invalid',
    `Line ${line} looks like a credential, and this text is sent to models. Name the variable that holds it instead.`,
  );
}

async function lineWithCredential(content: string): Promise<number | undefined> {
  const index = content.split('\n').findIndex(looksSecret);
  if (index !== -1) return index + 1;
  const [{ lintSource }, { creator }] = await Promise.all([
    import('@secretlint/core'),
    import('@secretlint/secretlint-rule-preset-recommend'),
  ]);
  const { messages } = await lintSource({
    source: { content, filePath: 'text.md', ext: '.md', contentType: 'text' },
    options: { config: { rules: [{ id: 'recommended', rule: creator }] } },
  });
  return messages[0]?.loc.start.line;
}

/** The quick half of the test, for where there is no time to load the rest. */
export function looksSecret(text: string): boolean {
  return ASSIGNED.test(text) || KNOWN_PREFIX.test(text);
}
