import { sql } from 'drizzle-orm';
import { asProse } from '../../lib/text/words.ts';
import { among } from '../../system/db/among.ts';
import type { Db } from '../../system/db/store.ts';
import type { Embedder } from './embedder.ts';
import type { Report } from './protocol.ts';

const EMBEDDED_AT_ONCE = 64;
const LOADED_AT_ONCE = 2000;

/** What the model reads of a passage. */
export const inputOf = (heading: string, text: string) => `${heading}: ${asProse(text)}`;

/** A byte for each dimension, which is a quarter of the memory and ranks the same. */
function pack(vector: Float32Array): Buffer {
  const scale = 127 / Math.max(...vector.map(Math.abs));
  return Buffer.from(Int8Array.from(vector, (value) => Math.round(value * scale)).buffer);
}

/** Gives a vector to each of a project's passages that has none from this model. */
export async function embedMissing(
  db: Db,
  projectId: string,
  embedder: Embedder,
  report: Report,
  onStored: () => void,
): Promise<void> {
  const missing = await db.execute<{ digest: string }>(sql`
    select distinct digest from chunks join passages on digest = passage
    where project_id = ${projectId} and heading is not null and model is distinct from ${embedder.id}`);
  for (let done = 0; done < missing.length; done += EMBEDDED_AT_ONCE) {
    report({ phase: 'vectors', done, total: missing.length });
    const wanted = missing.slice(done, done + EMBEDDED_AT_ONCE).map(({ digest }) => digest);
    const rows = await db.execute<{ digest: string; heading: string; text: string }>(
      sql`select digest, heading, text from passages where digest = ${among(wanted)}`,
    );
    const made = [];
    for (const { digest, heading, text } of rows)
      made.push({ digest, hex: pack(await embedder.embed(inputOf(heading, text))).toString('hex') });
    await db.execute(sql`
      update passages set model = ${embedder.id}, vector = decode(hex, 'hex')
      from json_to_recordset(${JSON.stringify(made)}::text::json) as made (digest text, hex text) where passages.digest = made.digest`);
    onStored();
  }
}

/** All of a project's vectors, in one block. A scan of that is fast enough to need no extension. */
export class Vectors {
  private count = 0;
  private readonly ids: Float64Array;
  private readonly lengths: Float32Array;
  private readonly values: Int8Array;

  private constructor(room: number, width: number) {
    this.ids = new Float64Array(room);
    this.lengths = new Float32Array(room);
    this.values = new Int8Array(room * width);
  }

  static load(db: Db, projectId: string, model: string, width: number): Promise<Vectors> {
    const from = sql`from chunks join passages on digest = passage where project_id = ${projectId} and model = ${model}`;
    async function read(tx: Db): Promise<Vectors> {
      const [{ room = 0 } = {}] = await tx.execute<{ room: number }>(sql`select count(*)::int as room ${from}`);
      const vectors = new Vectors(room, width);
      await tx.execute(sql`declare vectors cursor for select id, vector ${from} order by id`);
      while (vectors.count < room)
        for (const { id, vector } of await tx.execute<{ id: string; vector: Buffer }>(
          sql.raw(`fetch ${LOADED_AT_ONCE} from vectors`),
        ))
          vectors.add(Number(id), new Int8Array(vector.buffer, vector.byteOffset, width));
      return vectors;
    }
    return db.transaction(read, { isolationLevel: 'repeatable read' });
  }

  private add(id: number, vector: Int8Array): void {
    this.ids[this.count] = id;
    this.lengths[this.count] = Math.sqrt(vector.reduce((sum, value) => sum + value * value, 0));
    this.values.set(vector, this.count++ * vector.length);
  }

  /** The ids of the nearest chunks, and a way to ask for any chunk's cosine. */
  compare(query: Float32Array, most: number) {
    const { ids, count } = this;
    const cosines = this.cosinesTo(query);
    const least = cosines.toSorted().at(-Math.min(most, count)) ?? 0;
    const nearest: number[] = [];
    for (let row = 0; row < count && nearest.length < 2 * most; row++)
      if ((cosines[row] as number) >= least) nearest.push(ids[row] as number);
    return { nearest, cosineOf: (id: number) => cosines[ids.indexOf(id)] };
  }

  private cosinesTo(query: Float32Array): Float32Array {
    const { lengths, count } = this;
    const cosines = new Float32Array(count);
    const width = query.length;
    // Whole numbers add up faster than fractions do.
    const whole = Int32Array.from(query, (value) => Math.round(value * 4096));
    // Reading four bytes at once nearly halves the scan. The first of them is the lowest.
    const quartets = new Int32Array(this.values.buffer);
    for (let row = 0, next = 0; row < count; row++) {
      let sum = 0;
      for (let at = 0; at < width; at += 4) {
        const four = quartets[next++] as number;
        sum =
          (sum +
            Math.imul(whole[at] as number, (four << 24) >> 24) +
            Math.imul(whole[at + 1] as number, (four << 16) >> 24) +
            Math.imul(whole[at + 2] as number, (four << 8) >> 24) +
            Math.imul(whole[at + 3] as number, four >> 24)) |
          0;
      }
      cosines[row] = sum / 4096 / (lengths[row] as number);
    }
    return cosines;
  }
}
