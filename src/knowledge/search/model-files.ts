import { createHash } from 'node:crypto';
import { createWriteStream, existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { messageOf, Refusal } from '../../lib/refusal.ts';
import type { ModelSource, Report } from './protocol.ts';

const NAME = 'Xenova/all-MiniLM-L6-v2';
const REVISION = '751bff37182d3f1213fa05d7196b954e230abad9';
const FILES = [
  {
    name: 'tokenizer.json',
    bytes: 711_661,
    sha256: 'da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0',
  },
  {
    name: 'onnx/model_quantized.onnx',
    bytes: 22_972_370,
    sha256: 'afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1',
  },
];
const TOTAL_BYTES = FILES.reduce((sum, { bytes }) => sum + bytes, 0);
const WEIGHTS = ['model_quantized.onnx', 'model.onnx'].flatMap((name) => [name, `onnx/${name}`]);

export interface ModelFiles {
  tokenizer: string;
  weights: string;
}

const ownFolder = (models: string) => join(models, basename(NAME));

/** Undefined if it has yet to be downloaded. */
export function findModel({ folder: given, models }: Pick<ModelSource, 'folder' | 'models'>): ModelFiles | undefined {
  const folder = given ?? ownFolder(models);
  const tokenizer = join(folder, 'tokenizer.json');
  const weights = WEIGHTS.map((name) => join(folder, name)).find(existsSync);
  if (weights && existsSync(tokenizer)) return { tokenizer, weights };
  if (!given) return undefined;
  throw new Refusal(
    'missing',
    `MUXCREW_MODEL_DIR is ${given}, which lacks tokenizer.json or one of ${WEIGHTS.join(', ')}.`,
  );
}

/** A file gets its name only once its checksum holds. */
export async function downloadModel(
  { models, endpoint = 'https://huggingface.co' }: ModelSource,
  report: Report,
): Promise<void> {
  mkdirSync(ownFolder(models), { recursive: true });
  let done = 0;
  for (const { name, bytes, sha256 } of FILES) {
    const [path, hash, limit] = [join(ownFolder(models), basename(name)), createHash('sha256'), done + bytes];
    try {
      const { ok, status, body } = await fetch(`${endpoint.replace(/\/$/, '')}/${NAME}/resolve/${REVISION}/${name}`);
      if (!ok || !body) throw new Error(`the answer was ${status}`);
      await pipeline(
        async function* () {
          for await (const piece of body) {
            done += piece.length;
            if (done > limit) return;
            report({ phase: 'model', done, total: TOTAL_BYTES });
            hash.update(piece);
            yield piece;
          }
        },
        createWriteStream(`${path}.part`, { flush: true }),
      );
      if (done > limit || hash.digest('hex') !== sha256) throw new Error(`${name} does not match its checksum`);
      renameSync(`${path}.part`, path);
    } catch (error) {
      rmSync(`${path}.part`, { force: true });
      throw new Refusal(
        'unavailable',
        `The model could not be downloaded from ${endpoint}: ${messageOf(error)}. To try again: muxcrew index. Or put ${NAME} in a folder, and name that in MUXCREW_MODEL_DIR.`,
      );
    }
  }
}
