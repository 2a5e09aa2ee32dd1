import { setTimeout as sleep } from 'node:timers/promises';

export const OPEN_AT_ONCE = 15;
const STUCK_AFTER_MS = 120_000;
const HAS_ENDED = ['done', 'cancelled'];

/** Files the jobs, approves what they ask, retries what fails, and follows the events, until all have ended. */
export async function actAsPerson(world) {
  const { box, bot } = world;
  const deeds = { answered: new Set(), seen: [], counts: {} };
  const count = (what) => (deeds.counts[what] = (deeds.counts[what] ?? 0) + 1);
  async function follow() {
    try {
      for await (const batch of box.api.events({ after: deeds.seen.at(-1) ?? 0 })) {
        deeds.seen.push(...batch.map(({ seq }) => seq));
        world.lastAnswerAt = batch.findLast(({ type }) => type === 'request.answered')?.at ?? world.lastAnswerAt;
      }
    } catch (error) {
      // The client reads its token from the disk, whose power may be off just then.
      if (error.code !== 'EIO') throw error;
      await sleep(100).then(follow);
    }
  }
  void follow();

  const pressed = new Set();
  async function approve({ id, kind, options }) {
    const [card] = bot.matching(`decision ${id}`);
    // Once by the card's button if that is there already, and then from here, where it may be second.
    const label = options.find(({ role }) => role === 'approve')?.label;
    if (
      card?.buttons.some((button) => button.label === label) &&
      bot.chat.sockets.clients.size > 0 &&
      !pressed.has(id)
    ) {
      pressed.add(id);
      count('pressed in chat');
      return void bot.chat.click(card, label);
    }
    await box.api.call('decisions.answer', { id, role: 'approve' });
    deeds.answered.add(id);
    count(`approved a ${kind}`);
  }

  async function attendTo({ id }, jobs) {
    const job = await box.api.call('jobs.get', { id });
    const isFull = jobs.filter((one) => one.project === job.project && one.state === 'done').length >= world.room;
    const isRed = job.state === 'failed' || (job.state === 'review' && job.check?.passed === false);
    if (world.orphans.has(id)) {
      await box.api.call('jobs.discard', { id });
      count('discarded with its repository');
    } else if (isFull && isRed) {
      await box.api.call('jobs.discard', { id: job.id });
      count('discarded');
    } else if (job.state === 'failed') {
      await box.api.call('jobs.retry', { id: job.id });
      count(`retried: ${job.reason.split('\n')[0].replace(/\/\S+/g, '…')}`);
    } else for (const decision of job.decisions) await approve(decision);
  }

  let lastProgressAt = performance.now();
  let isDone = false;
  async function look() {
    const jobs = await box.api.call('jobs.list', {});
    const open = jobs.filter(({ state }) => !HAS_ENDED.includes(state));
    const counted = jobs.filter(({ id, state }) => !world.orphans.has(id) || state !== 'cancelled');
    if (counted.length - open.length > world.ended) lastProgressAt = performance.now();
    world.ended = counted.length - open.length;
    isDone = world.ended >= world.jobs;
    const share = (index) => Math.ceil((world.jobs - index) / world.projects.length);
    const filed = ({ path }) => counted.filter(({ project }) => project === path).length;
    const [next] = world.projects.filter((one, index) => filed(one) < share(index)).sort((a, b) => filed(a) - filed(b));
    if (next && open.length < OPEN_AT_ONCE)
      await box.api.call('jobs.create', {
        folder: next.path,
        brief: `job ${jobs.length}`,
        engine: 'demo',
        check: world.check,
        also: jobs.length % 4 < 2 ? [world.shared.path] : [],
        host: jobs.length % 5 < 2 ? world.host.machine.alias : 'local',
      });
    await Promise.allSettled(open.map((job) => attendTo(job, jobs)));
  }
  while (!isDone && performance.now() - lastProgressAt < STUCK_AFTER_MS) {
    // Whatever went wrong, a person would run a command again, and that starts a daemon if there is none.
    await world.withPersonAway(() => look().catch(() => box.muxcrew(['up'], { env: bot.chat.tokens })));
    await sleep(250);
  }
  world.isOver = true;
  return deeds;
}
