import { expect, onTestFinished, test } from 'vitest';
import { Project } from '../support/project.ts';
import { CLAUDE_OFFLINE, provideCli } from '../support/real-clis.ts';
import { SUBJECTS } from '../support/subjects.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox({ env: CLAUDE_OFFLINE });
provideCli(box, 'claude');
provideCli(box, 'codex');
const reset = Math.floor(Date.now() / 1000) + 7200;
const resetsAt = new Date(reset * 1000).toJSON();

/** How each provider tells a subscriber what is used, and that it is all used. */
const PROVIDERS = {
  claude: {
    login: { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: 'dummy' },
    headers: (percent) =>
      prefixed('anthropic-ratelimit-unified', {
        status: percent < 100 ? 'allowed_warning' : 'rejected',
        reset,
        'representative-claim': 'five_hour',
        '5h-utilization': percent / 100,
        '5h-reset': reset,
      }),
    error: { type: 'rate_limit_error' },
    oneModel: {
      names: ['opus', 'sonnet'],
      window: '7 days opus',
      headers: prefixed('anthropic-ratelimit-unified', {
        status: 'rejected',
        reset,
        'representative-claim': 'seven_day_opus',
      }),
    },
  },
  codex: {
    headers: (percent) =>
      prefixed('x-codex-primary', { 'used-percent': percent, 'window-minutes': 300, 'reset-at': reset }),
    error: { type: 'usage_limit_reached', resets_at: reset, code: undefined },
    oneModel: {
      names: ['gpt-6.3-astra', 'gpt-6.2-sol'],
      window: '7 days Astra',
      headers: {
        'x-codex-active-limit': 'codex_astra',
        'x-codex-astra-limit-name': 'Astra',
        ...prefixed('x-codex-astra-primary', { 'used-percent': 100, 'window-minutes': 10080, 'reset-at': reset }),
      },
    },
  },
};

function prefixed(prefix, fields) {
  return Object.fromEntries(Object.entries(fields).map(([name, value]) => [`${prefix}-${name}`, String(value)]));
}

test.each(Object.entries(PROVIDERS))(
  '%s: a warning is shown and stops nothing; a limit holds until its reset',
  async (engine, { login, headers, error }) => {
    const cli = SUBJECTS[engine];
    const [model, project] = [
      await cli.startModel([{ text: 'Done.', headers: headers(91) }]),
      await Project.create(box),
    ];
    onTestFinished(() => model.close());
    const env = { ...cli.configure(box.env.HOME, model, project.path), ...login };
    const run = () => project.json(['run', 'a brief', '--engine', engine], { env });
    await box.reach(await run(), 'done');
    expect((await project.json(['spend'])).allowances).toContainEqual(
      expect.objectContaining({ engine, window: '5 hours', usedPercent: 91, resetsAt }),
    );

    model.replaceScript({
      repeat: true,
      headers: headers(100),
      error: { status: 429, message: 'Limit reached', ...error },
    });
    const job = await run();
    await box.event(job, 'run.held');
    expect((await project.json(['queue'])).pauses).toContainEqual(expect.objectContaining({ engine, until: resetsAt }));
    await project.json(['cancel', job.id]);
    await project.json(['queue', 'resume', engine]);
  },
);

test.each(Object.entries(PROVIDERS))(
  "%s: one model's limit holds only its jobs, which are offered another",
  async (engine, { login, headers, error, oneModel }) => {
    const cli = SUBJECTS[engine];
    const [limited, free] = oneModel.names;
    const model = await cli.startModel([
      { text: 'Done.', headers: headers(40), match: 'a free brief', repeat: true },
      { headers: oneModel.headers, error: { status: 429, message: 'Limit reached', ...error }, repeat: true },
    ]);
    onTestFinished(() => model.close());
    const project = await Project.create(box);
    const env = { ...cli.configure(box.env.HOME, model, project.path), ...login };
    const run = (brief, name) => project.json(['run', brief, '--engine', engine, '--model', name], { env });
    await box.reach(await run('a free brief', free), 'done');
    const first = await run('the first brief', limited);
    const offer = await box.decision(first, 'model');
    const second = await run('the second brief', limited);
    expect((await box.event(second, 'run.held')).reason).toContain(`rate-limited for ${limited}`);
    await box.reach(await run('a free brief', free), 'done');
    const { allowances } = await project.json(['spend']);
    const used = (name) => allowances.find((one) => one.engine === engine && one.window === name)?.usedPercent;
    expect([used('5 hours'), used(oneModel.window)]).toEqual([40, 100]);

    expect((await project.muxcrew(['answer', offer.id, '--note', limited])).stderr).toContain('is at its limit');
    model.replaceScript({ text: 'Done.', repeat: true });
    await project.json(['answer', offer.id, free]);
    for (const job of [first, second]) expect((await box.reach(job, 'done')).model).toBe(free);
    expect(model.requests.at(-1).model).toContain(free);

    const third = await run('the third brief', limited);
    await project.json(['deny', (await box.decision(third, 'model')).id]);
    await box.reach(third, 'queued');
    const fourth = await run('the fourth brief', limited);
    await box.event(fourth, 'run.held');
    await project.json(['retry', fourth.id, '--model', free], { env });
    expect((await box.reach(fourth, 'done')).model).toBe(free);
    expect(await project.json(['inbox'])).toEqual([]);
    await project.json(['queue', 'resume', engine]);
    expect((await box.reach(third, 'done')).model).toBe(limited);
  },
);

test('a model that does not exist fails the job with the way on', async () => {
  const error = { status: 404, type: 'not_found_error', message: 'model: sonet-9' };
  const [model, project] = [await SUBJECTS.claude.startModel([{ error, repeat: true }]), await Project.create(box)];
  onTestFinished(() => model.close());
  const env = SUBJECTS.claude.configure(box.env.HOME, model);
  const job = await project.json(['run', 'x', '--engine', 'claude', '--model', 'sonet-9'], { env });
  expect((await box.reach(job, 'failed')).reason).toMatch(/sonet-9.*retry JOB --model/s);
});
