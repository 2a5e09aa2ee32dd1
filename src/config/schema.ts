import { z } from 'zod';
import { MODES } from '../policy/types.ts';

const command = z.string().max(10_000);
const seconds = z.int().min(1).max(86_400);

/** What can differ from project to project. A repository may commit these in `.muxcrew/config.toml`. */
export const projectSettings = z
  .strictObject({
    engine: z.string().min(1),
    model: z.string().min(1),
    mode: z.enum(MODES),
    allow_full_auto: z.boolean(),
    allow: z.array(command.min(1)).max(1000),
    setup: command,
    setup_timeout_seconds: seconds,
    check: command,
    check_timeout_seconds: seconds,
    commit_timeout_seconds: seconds,
    merge_strategy: z.enum(['squash', 'merge']),
    merge_on_done: z.boolean(),
  })
  .partial();

export const homeSettings = projectSettings
  .omit({ allow_full_auto: true })
  .extend({
    max_concurrent: z.int().min(1).max(1000),
    max_live: z.int().min(1).max(1000),
    projects: z.record(z.string().startsWith('/', "a project is named by its folder's absolute path"), projectSettings),
  })
  .partial();

export type ProjectSettings = z.infer<typeof projectSettings>;
export type HomeSettings = z.infer<typeof homeSettings>;

export const defaults = {
  max_concurrent: 3,
  max_live: 12,
  mode: 'auto-edit',
  allow_full_auto: false,
  allow: [],
  setup_timeout_seconds: 900,
  check_timeout_seconds: 900,
  commit_timeout_seconds: 60,
  merge_strategy: 'squash',
  merge_on_done: false,
} satisfies HomeSettings & ProjectSettings;

/** Settings in which every key that has a default is present. */
export type Settled<Settings> = Settings & Required<Pick<Settings, keyof Settings & keyof typeof defaults>>;
