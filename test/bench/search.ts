import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { installed } from '../../src/install.ts';
import { loadEmbedder } from '../../src/knowledge/search/embedder.ts';
import { findModel } from '../../src/knowledge/search/model-files.ts';
import { inputOf } from '../../src/knowledge/search/vectors.ts';
import { Project } from '../support/project.ts';
import { kill, ONLINE } from '../support/sandbox.ts';
import { megabytes } from './proc.ts';
import { QUESTIONS } from './questions.ts';
import { median, report, timed } from './report.ts';

const env = { ...ONLINE, MUXCREW_MODEL_DIR: process.env.MUXCREW_MODEL_DIR ?? '' };

async function projectOf(box, ...folders) {
  const project = await Project.create(box);
  for (const [index, folder] of folders.entries())
    cpSync(installed('node_modules', folder), join(project.path, `lib${index || ''}`), { recursive: true });
  await project.commit({});
  return project;
}

async function fetchModel(box) {
  await box.json(['down']);
  await box.json(['up'], { env });
  const { warnings, pid } = await (await Project.create(box)).json(['index'], { env });
  if (warnings.length > 0) throw new Error(warnings.join('\n'));
  await kill(pid);
}

/** How often the right file is among the first five hits. */
export async function benchRelevance(box) {
  await fetchModel(box);
  const right = { both: 0, words: 0, meaning: 0 };
  for (const [name, questions] of Object.entries(QUESTIONS)) {
    const project = await projectOf(box, `${name}/lib`);
    await project.json(['index'], { env });
    for (const [query, ...files] of questions)
      for (const by of Object.keys(right)) {
        const { hits } = await box.api.call('index.search', { folder: project.path, query, by, limit: 5 });
        if (hits.some(({ path }) => files.some((file) => path === `lib/${file}.js`))) right[by]++;
        else if (by === 'both') console.log(`        not found in ${name}: ${query}`);
      }
  }
  const count = Object.values(QUESTIONS).flat().length;
  const share = (by) => (100 * right[by]) / count;
  report(
    'the right file in the top 5',
    share('both'),
    '%',
    { atLeast: 85 },
    `of ${count}; words only ${share('words')}%, vectors only ${share('meaning')}%`,
  );
}

export async function benchIndex(box) {
  await fetchModel(box);
  const real = await projectOf(box, 'execa/lib', 'fastify/lib', 'blessed/lib', 'discord.js/src');
  const whole = await timed(() => real.json(['index'], { env }));
  const texts = (await box.query('select heading, text from passages where vector is not null')).map(
    ({ heading, text }) => inputOf(heading, text),
  );
  const embedder = await loadEmbedder(
    findModel({ models: box.home.models, folder: env.MUXCREW_MODEL_DIR || undefined }),
  );
  const bare = await timed(async () => {
    for (const text of texts) await embedder.embed(text);
  });
  report(
    'first index against the bare model',
    bare / whole,
    '×',
    { atLeast: 0.8 },
    `${Math.round(texts.length / (whole / 1000))} chunks a second`,
  );

  const many = await Project.create(
    box,
    Object.fromEntries(
      Array.from({ length: 10_000 }, (_, n) => [`src/${n % 100}/f${n}.ts`, `export const v${n} = ${n};\n`]),
    ),
  );
  await many.json(['index'], { env });
  const again = [];
  for (let round = 0; round < 5; round++) again.push(await timed(() => many.json(['index'], { env })));
  report('an unchanged 10,000 files', median(again), ' ms', { atMost: 1000 });

  const [small, large] = [await queryAtSize(box, real, many, 10_000), await queryAtSize(box, real, many, 100_000)];
  report('a warm query over 100,000 chunks', large.ms, ' ms', { atMost: 150 });
  report(
    'memory at ten times the size',
    large.megabytes / small.megabytes,
    '×',
    { atMost: 10 },
    `${Math.round(small.megabytes)} to ${Math.round(large.megabytes)} MB, for 35 MB more of vectors`,
  );
}

/** Fills a project with copies of real chunks, since embedding that many would take a quarter of an hour. */
async function queryAtSize(box, real, project, count) {
  const idOf = ({ path }) => `(select id from projects where path = '${path}')`;
  await box.query(`
    delete from chunks where project_id = ${idOf(project)};
    insert into chunks (project_id, path, start_line, end_line, passage, words)
    select ${idOf(project)}, 'src/' || n % 100 || '/f' || n % 10000 || '.ts', 1, 1, passage, words
    from (select passage, words, row_number() over () as n from chunks, generate_series(1, 100) where project_id = ${idOf(real)} limit ${count}) copies;
    update indexes set chunks = ${count} where project_id = ${idOf(project)};
    select gin_clean_pending_list('chunks_by_words')`);
  const status = () => box.api.call('index.status', { folder: project.path });
  await kill((await status()).pid);
  const ask = (query) => timed(() => box.api.call('index.search', { folder: project.path, query }));
  await ask('warm up');
  const times = [];
  for (const [query] of Object.values(QUESTIONS).flat()) times.push(await ask(query));
  return { ms: median(times), megabytes: megabytes((await status()).pid, 'Rss') };
}
