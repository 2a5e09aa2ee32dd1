import { Project } from '../support/project.ts';
import { report, timed } from './report.ts';

const CHECK_SECONDS = 4;
const JOBS = 8;

/** From `merge` with eight jobs until the last has landed or gone back. The base has moved since their own checks. */
async function timeMerge(box, bad) {
  const project = await Project.create(box);
  await project.configure('check', `test ! -e moved || { sleep ${CHECK_SECONDS}; test ! -e bad.txt; }`);
  const jobs = [];
  for (let index = 0; index < JOBS; index++)
    jobs.push(await project.reviewed({ [`${index === bad ? 'bad' : index}.txt`]: 'x' }));
  await project.commit({ moved: '' });
  const ms = await timed(() => project.muxcrew(['merge', ...jobs.map(({ id }) => id)]));
  const landed = Number(await project.git('rev-list', '--count', 'main')) - 2;
  if (landed !== (bad === undefined ? JOBS : JOBS - 1)) throw new Error(`${landed} jobs have landed.`);
  return ms / 1000 / CHECK_SECONDS;
}

export async function benchTrain(box) {
  report('eight jobs, in checks', await timeMerge(box), '×', { atMost: 3 });
  const places = [0, 3, 7];
  const times = [];
  for (const bad of places) times.push(await timeMerge(box, bad));
  const detail = places.map((place, index) => `${times[index].toFixed(2)} at place ${place + 1}`).join(', ');
  report('the same with a bad one, at worst', Math.max(...times), '×', { atMost: 6 }, detail);
}
