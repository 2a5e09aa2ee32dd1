import { messageOf, Refusal } from '../../lib/refusal.ts';

const LARGEST_PAGE_BYTES = 5_000_000;
const FETCH_MS = 30_000;

/** What a reader sees of a page. Scripts, styles and the addresses of links change far more often than that. */
export async function readPage(url: string): Promise<string> {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(FETCH_MS) });
    if (!response.ok) throw new Error(`it answered ${response.status}`);
    const type = response.headers.get('content-type') ?? 'text/plain';
    if (!/^text\/|json|xml/.test(type)) throw new Error(`it is ${type}, not text`);
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of response.body ?? []) {
      size += chunk.length;
      if (size > LARGEST_PAGE_BYTES) throw new Error('it is over the limit of 5 MB');
      chunks.push(chunk);
    }
    const text = new TextDecoder(/charset="?([\w-]+)/i.exec(type)?.[1]).decode(Buffer.concat(chunks));
    if (!type.includes('html')) return text;
    const selectors = [
      { selector: 'a', options: { ignoreHref: true } },
      { selector: 'img', format: 'skip' },
      { selector: 'tr', format: 'block' },
    ];
    return (await import('html-to-text')).convert(text, { wordwrap: false, selectors, limits: { maxDepth: 500 } });
  } catch (error) {
    throw new Refusal('unavailable', `${url} could not be read: ${messageOf((error as Error).cause ?? error)}`);
  }
}
