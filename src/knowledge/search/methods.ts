import { readFile } from 'node:fs/promises';
import { createKeyedLock } from '../../lib/async/keyed-lock.ts';
import { messageOf, Refusal } from '../../lib/refusal.ts';
import { asProse } from '../../lib/text/words.ts';
import type { Db } from '../../system/db/store.ts';
import { readerFor } from '../documents/formats.ts';
import { readDocument } from '../documents/reader.ts';
import { type Embedder, loadEmbedder, loadRuntime } from './embedder.ts';
import { downloadModel, findModel } from './model-files.ts';
import type { Methods, ModelSource, Report } from './protocol.ts';
import { answer, MOST_NEAREST } from './query.ts';
import { prunePassages, scan } from './scan.ts';
import { embedMissing, Vectors } from './vectors.ts';

const extract: Methods['extract'] = async ({ name, path, readers }) =>
  readDocument(name, await readFile(path), readerFor(name, readers));

/** What the indexer's process does, and what it keeps in memory between requests. */
export function createMethods(db: Db, reportOn: (projectId: string) => Report): Methods {
  const inTurn = createKeyedLock();
  const embedders = new Map<string, Promise<Embedder>>();
  /** By project: its vectors as they were loaded, and the model that all of its passages have one from. */
  const loaded = new Map<string, { model: string; vectors: Promise<Vectors> }>();
  const complete = new Map<string, { model?: string }>();

  function embedderFor(source: ModelSource): Promise<Embedder> {
    const files = findModel(source);
    if (!files) throw new Refusal('missing', 'The model has not been downloaded. Run: muxcrew index');
    const embedder = embedders.get(files.weights) ?? loadEmbedder(files);
    embedders.set(files.weights, embedder);
    return embedder.catch((error) => {
      embedders.delete(files.weights);
      throw error instanceof Refusal
        ? error
        : new Refusal(
            'unavailable',
            `${files.weights} cannot be loaded (${messageOf(error)}). Remove its folder, and run: muxcrew index`,
          );
    });
  }

  function vectorsOf(projectId: string, model: string, width: number): Promise<Vectors> {
    const known = loaded.get(projectId);
    if (known?.model === model) return known.vectors;
    const vectors = Vectors.load(db, projectId, model, width);
    loaded.set(projectId, { model, vectors });
    vectors.catch(() => loaded.delete(projectId));
    return vectors;
  }

  return {
    scan: (source) =>
      inTurn(`scan ${source.projectId}`, async () => {
        const forget = () => [loaded, complete].map((cache) => cache.delete(source.projectId));
        const changed = await scan(db, source, reportOn(source.projectId)).catch((error) => {
          forget();
          throw error;
        });
        if (changed === 0) return 0;
        forget();
        await prunePassages(db);
        return changed;
      }),

    async embed({ projectId, model, mayDownload }) {
      const report = reportOn(projectId);
      loadRuntime();
      if (mayDownload) await inTurn('download', async () => findModel(model) ?? downloadModel(model, report));
      const embedder = await embedderFor(model);
      await inTurn(`embed ${projectId}`, async () => {
        if (complete.get(projectId)?.model === embedder.id) return;
        // A scan that finds changes meanwhile takes this mark away.
        const mark: { model?: string } = {};
        complete.set(projectId, mark);
        await embedMissing(db, projectId, embedder, report, () => loaded.delete(projectId));
        mark.model = embedder.id;
      });
    },

    async query({ model, ...question }) {
      let fault: string | undefined;
      async function compare() {
        if (question.by === 'words') return undefined;
        try {
          const embedder = await embedderFor(model);
          const vector = await embedder.embed(asProse(question.text));
          return (await vectorsOf(question.projectId, embedder.id, vector.length)).compare(vector, MOST_NEAREST);
        } catch (error) {
          if (!(error instanceof Refusal)) throw error;
          fault = error.message;
          return undefined;
        }
      }
      return { hits: await answer(db, question, compare), fault };
    },

    extract,
    inspect: async (document) => void (await extract(document)),
  };
}
