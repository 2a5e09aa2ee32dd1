import { existsSync } from 'node:fs';
import { delimiter, dirname } from 'node:path';
import { platform } from '../system/platform/platform.ts';
import type { Environment } from '../system/process/environment.ts';
import { findProgram } from '../system/sandbox/programs.ts';
import type { Sandbox } from '../system/sandbox/sandbox.ts';
import type { SandboxAccess } from './contract.ts';

/** What an engine gets of a sandbox. `onEntry` is shell code that each way in runs first. */
export function accessTo(box: Sandbox, onEntry: string, adviceOn: SandboxAccess['adviceOn']): SandboxAccess {
  const { SHELL = '' } = box.outsideEnv;
  return {
    temporary: box.temporary,
    shell: /\/(ba|z)sh$/.test(SHELL) && existsSync(SHELL) ? SHELL : (findProgram('bash', box.outsideEnv) ?? ''),
    isMasked: platform.sandbox === 'bubblewrap',
    writeEntrance: (name, argv, options) =>
      box.writeEntrance(name, argv, { ...options, before: `${options?.before ?? ''}\n${onEntry}` }),
    reach: (port) => box.reach(port),
    adviceOn,
  };
}

/** The CLI's own calls of git in the worktree go inside too, since git may start what commands have left there. */
export function environmentOfCli(box: Sandbox, inside: Environment): Environment {
  const env = box.carrying(inside);
  return { ...env, PATH: [dirname(box.writeGitEntrance()), env.PATH].join(delimiter) };
}
