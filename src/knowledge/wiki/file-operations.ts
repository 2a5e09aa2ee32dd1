import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { eq } from 'drizzle-orm';
import { z } from 'zod';
import { base64UpTo } from '../../core/api/bounded.ts';
import { defineOperation } from '../../core/api/operation.ts';
import { newId } from '../../lib/ids.ts';
import { addressOfFile, LARGEST_WIKI_FILE_BYTES } from '../../lib/markdown/wiki.ts';
import { Refusal } from '../../lib/refusal.ts';
import { Bucket } from './bucket.ts';
import { wikiFiles } from './tables.ts';

/** Only these are ever shown. An SVG or a web page could hold a script. */
const IMAGE = /^image\/(a?png|jpeg|gif|webp|avif)$/;

export const wikiFileOperations = {
  'wiki.upload': defineOperation({
    summary: 'Keep an image or a file for wiki pages, and give the Markdown that shows it',
    input: z.strictObject({ name: z.string().regex(/^[^/\0]{1,200}$/), base64: base64UpTo(LARGEST_WIKI_FILE_BYTES) }),
    output: z.object({ address: z.string(), isImage: z.boolean(), markdown: z.string() }),
    async handle({ home, store, config }, { name, base64 }) {
      const bytes = Buffer.from(base64, 'base64');
      const { mime = '' } = (await (await import('file-type')).fileTypeFromBuffer(bytes)) ?? {};
      const { s3_url: url, s3_region: region } = (await config.read()).wiki ?? {};
      const [id, isImage, bucket] = [newId(16), IMAGE.test(mime), url?.replace(/\/$/, '')];
      await mkdir(home.wikiFiles, { recursive: true });
      await (bucket
        ? new Bucket(bucket, region).put(id, bytes)
        : writeFile(join(home.wikiFiles, id), bytes, { flush: true }));
      await store.transact(({ db }) =>
        db.insert(wikiFiles).values({ id, name, bucket, mediaType: isImage ? mime : 'application/octet-stream' }),
      );
      const address = addressOfFile(id, name);
      return { address, isImage, markdown: `${isImage ? '!' : ''}[${name.replace(/[[\]\\]/g, '\\$&')}](${address})` };
    },
  }),

  'wiki.download': defineOperation({
    summary: 'Read an uploaded file',
    input: z.strictObject({ id: z.string().regex(/^[a-z\d]{1,64}$/) }),
    output: z.object({ name: z.string(), mediaType: z.string(), base64: z.string() }),
    async handle({ home, store, config }, { id }) {
      const [file] = await store.db.select().from(wikiFiles).where(eq(wikiFiles.id, id));
      if (!file) throw new Refusal('missing', `There is no wiki file ${id}.`);
      const bytes = await (file.bucket
        ? new Bucket(file.bucket, (await config.current()).wiki?.s3_region).get(id)
        : readFile(join(home.wikiFiles, id)));
      return { name: file.name, mediaType: file.mediaType, base64: bytes.toString('base64') };
    },
  }),
};
