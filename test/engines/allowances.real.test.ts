import { expect, onTestFinished, test } from 'vitest';
import { Project } from '../support/project.ts';
import { CLAUDE_OFFLINE, provideCli } from '../support/real-clis.ts';
import { SUBJECTS } from '../support/subjects.ts';
import { useSandbox } from '../support/use-sandbox.ts';

const box = useSandbox({ env: CLAUDE_OFFLINE });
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
  },
  codex: {
    headers: (percent) =>
      prefixed('x-codex-primary', { 'used-percent': percent, 'window-minutes': 300, 'reset-at': reset }),
    error: { type: 'usage_limit_reached', resets_at: reset, code: undefined },
  },
};

function prefixed(prefix, fields) {
  return Object.fromEntries(Object.entries(fields).map(([name, value]) => [`${prefix}-${name}`, String(value)]));
}

test.each(Object.entries(PROVIDERS))(
  '%s: a warning is shown and stops nothing; a limit holds until its reset',
  async (engine, { login, headers, error }) => {
    provideCli(box, engine);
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
  },
);
