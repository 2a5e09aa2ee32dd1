import { extname } from 'node:path';
import { isDocument, isPlainDocument, LARGEST_DOCUMENT_BYTES } from '../documents/formats.ts';
import { readDocument } from '../documents/reader.ts';
import { type Chunk, headingsIn, splitIntoChunks } from './chunks.ts';
import { languageOf } from './code/languages.ts';
import { type CodeSymbol, MOST_SYMBOLS, outlineOf } from './code/outline.ts';
import { parserFor } from './code/parsers.ts';

export interface Content {
  language: string | null;
  lines: number;
  symbols: CodeSymbol[];
  specifiers: string[];
  chunks: (Chunk & { place?: string })[];
  /** Made by a program. Its words are found, and no time is spent on its meaning. */
  isGenerated?: boolean;
}

const LARGEST_CODE_BYTES = 1_000_000;
const GENERATED = /(\.lock|-lock\.(json|yaml)|\bgo\.sum|\.min\.\w+|\.map|\.svg|\.snap)$/;
const LONGEST_WRITTEN_LINE = 10_000;
const PRIVATE_KEY = /PRIVATE KEY(?: BLOCK)?-----(?:\s|\\n)+[\w+/]{20}/;
export const NOTHING: Content = { language: null, lines: 0, symbols: [], specifiers: [], chunks: [] };

export function largestOf(path: string, isSpace: boolean, plugin?: string): number {
  return isSpace && (plugin || isDocument(path)) ? LARGEST_DOCUMENT_BYTES : LARGEST_CODE_BYTES;
}

/** What the index keeps of a file. Only a space has documents; elsewhere they are binaries or plain text. */
export async function contentOf(path: string, bytes: Buffer, isSpace: boolean, plugin?: string): Promise<Content> {
  if (isSpace && (plugin || isDocument(path))) return contentOfDocument(path, bytes, plugin);
  if (bytes.includes(0)) return NOTHING;
  const text = new TextDecoder().decode(bytes).replaceAll('\r\n', '\n');
  if (PRIVATE_KEY.test(text)) return NOTHING;
  const language = languageOf(path);
  const lines = countLines(text);
  const isGenerated = GENERATED.test(path) || text.split('\n').some(({ length }) => length > LONGEST_WRITTEN_LINE);
  const parser = language && !isGenerated ? parserFor(language) : undefined;
  const { symbols: all, specifiers } =
    language && typeof parser === 'object'
      ? outlineOf(parser, language, text)
      : { symbols: /\.mdx?$/i.test(path) ? headingsIn(text) : [], specifiers: [] };
  const symbols = all.slice(0, MOST_SYMBOLS);
  const chunks = splitIntoChunks(text, symbols);
  return { language: language?.name ?? 'text', lines, symbols, specifiers, chunks, isGenerated };
}

async function contentOfDocument(path: string, bytes: Buffer, plugin?: string): Promise<Content> {
  const parts = await readDocument(path, bytes, plugin);
  const symbols = isPlainDocument(path) && /\.md$/i.test(path) ? headingsIn(parts[0]?.text ?? '') : [];
  const chunks = parts.flatMap(({ place, text, header, skipped = 0 }) =>
    splitIntoChunks(text, symbols).map((chunk) => ({
      ...chunk,
      place,
      startLine: chunk.startLine + skipped,
      endLine: chunk.endLine + skipped,
      text: header && chunk.startLine > 1 ? `${header}\n${chunk.text}` : chunk.text,
    })),
  );
  return {
    ...NOTHING,
    language: extname(path).slice(1).toLowerCase(),
    lines: parts.reduce((sum, { text }) => sum + countLines(text), 0),
    symbols,
    chunks,
  };
}

const countLines = (text: string) => text.replace(/\n$/, '').split('\n').length;
