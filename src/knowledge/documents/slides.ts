import { posix } from 'node:path';
import { XMLParser } from 'fast-xml-parser';
import type { Part } from './formats.ts';

type Element = Record<string, Element[]> & { '#text'?: string; ':@'?: Record<string, string> };

const parser = new XMLParser({
  preserveOrder: true,
  ignoreAttributes: false,
  attributeNamePrefix: '',
  trimValues: false,
  parseTagValue: false,
  htmlEntities: true,
});

/** Each slide with its notes. Their order is the presentation's, which the files' names do not keep. */
export function readSlides(files: Record<string, Uint8Array>): Part[] {
  const parse = (path: string): Element[] => parser.parse(new TextDecoder().decode(files[path]));
  const linksOf = (path: string) =>
    [...find(parse(`${posix.dirname(path)}/_rels/${posix.basename(path)}.rels`), 'Relationship')].map(
      ({ ':@': { Id, Type = '', Target = '' } = {} }) => ({
        id: Id,
        type: Type,
        path: posix.resolve('/', posix.dirname(path), Target).slice(1),
      }),
    );
  const main = 'ppt/presentation.xml';
  if (!files[main]) throw new Error('it holds no presentation');
  const links = linksOf(main);
  return [...find(parse(main), 'p:sldId')].map((slide, index) => {
    const path = links.find(({ id }) => id === slide[':@']?.['r:id'])?.path ?? '';
    const notes = linksOf(path).filter(({ type }) => type.endsWith('/notesSlide'));
    const paragraphs = [path, ...notes.map((one) => one.path)].flatMap((one) => [...find(parse(one), 'a:p')]);
    return {
      place: `slide ${index + 1}`,
      text: paragraphs
        .map((one) => textOf(one['a:p'] ?? []))
        .filter(Boolean)
        .join('\n'),
    };
  });
}

function textOf(pieces: Element[]): string {
  return pieces
    .map((piece) =>
      piece['a:br']
        ? '\n'
        : [...find(piece['a:r'] ?? [], 'a:t')].map((run) => run['a:t']?.[0]?.['#text'] ?? '').join(''),
    )
    .join('');
}

function* find(elements: Element[], tag: string): Generator<Element> {
  for (const element of elements) {
    if (element[tag]) yield element;
    else for (const children of Object.values(element)) if (Array.isArray(children)) yield* find(children, tag);
  }
}
