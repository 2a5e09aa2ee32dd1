// Paths with one character for each byte, since a file's name need not be UTF-8. git reads and writes them in C's quotes.

export type BytePath = string;

const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', t: '\t', n: '\n', v: '\v', f: '\f', r: '\r' };

export const toBytePath = (path: string): BytePath => Buffer.from(path).toString('latin1');
export const readable = (path: BytePath) => Buffer.from(path, 'latin1').toString();
export const fileAt = (top: string, path: BytePath) => Buffer.from(`${toBytePath(top)}/${path}`, 'latin1');

export const quoted = (path: BytePath) =>
  `"${path.replace(/[^ !#-[\]-~]/g, (one) => `\\${one.charCodeAt(0).toString(8).padStart(3, '0')}`)}"`;

export const asLines = (paths: Iterable<BytePath>) => Array.from(paths, (path) => `${quoted(path)}\n`).join('');

export function unquoted(text: string): BytePath {
  if (!text.startsWith('"')) return text;
  return text
    .slice(1, -1)
    .replace(/\\(\d{3}|.)/g, (_, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
}
