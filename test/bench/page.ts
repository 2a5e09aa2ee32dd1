import { launchBrowser, openPage, SIZES } from '../support/browser.ts';
import { Project } from '../support/project.ts';
import { median, report, timed } from './report.ts';

const LINES = 20_000;

/** Looks at every frame, where a locator would soon look only twice a second. */
async function untilLinesArePainted() {
  do await new Promise(requestAnimationFrame);
  while (!document.querySelector('.text.plus'));
  await new Promise((resolve) => setTimeout(resolve));
}

/** Every load has an empty cache. */
export async function benchPage(box) {
  const project = await Project.create(box);
  await project.configure('engine', 'demo');
  await project.json([
    'routine',
    'add',
    'morning',
    '--kind',
    'chat',
    '--cron',
    '0 0 29 2 *',
    '--prompt',
    project.message([{ say: 'All is **well**.' }]),
  ]);
  await project.json(['routine', 'run', 'morning']);
  const source = (count) =>
    Array.from({ length: count }, (_, line) => `export const value${line} = compute(${line}, 'some text');\n`).join('');
  const jobs = [];
  for (const files of [1, 100])
    jobs.push([
      files,
      await project.reviewed(
        Object.fromEntries(
          Array.from({ length: files }, (_, index) => [`src/file-${index}.js`, source(LINES / files)]),
        ),
      ),
    ]);

  const browser = await launchBrowser(box);
  const { page, visit } = await openPage(browser, box, SIZES.phone);
  const devTools = await page.context().newCDPSession(page);
  await devTools.send('Network.enable');
  await devTools.send('Network.setCacheDisabled', { cacheDisabled: true });
  await visit('/');
  await page.getByText('well').waitFor();
  const bytes = await page.evaluate(() =>
    performance.getEntries().reduce((sum, { transferSize = 0 }) => sum + transferSize, 0),
  );
  report('check-in, as sent, with its data', bytes / 1000, ' KB', { atMost: 150 });

  for (const [files, { id }] of jobs) {
    const times = [];
    for (const _ of Array(7))
      times.push(await timed(() => visit(`/jobs/${id}/diff`).then(() => page.evaluate(untilLinesArePainted))));
    report(
      `20,000-line diff in ${files}: first file`,
      median(times),
      ' ms',
      { atMost: 1000 },
      `slowest ${Math.max(...times).toFixed(0)} ms`,
    );
  }
  await browser.close();
}
