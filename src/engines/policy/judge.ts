import { resolve } from 'node:path';
import { parseObject } from '../../lib/text/lines.ts';
import { coversHost, hostKeyOf } from '../../system/sandbox/hosts.ts';
import { findAskRule, isInWorktree, isOpenToCommands, type Place, placeOf, worktreesReached } from './paths.ts';
import { findPrivateFile } from './private-files.ts';
import { afterMove, isAllowedCommand, prefixToOffer } from './rules.ts';
import { parseShell } from './shell.ts';
import { isListed, isOwnTool, namesTool } from './tool-list.ts';
import type { Action, Judgement, Objection, Policy, Rule, Worktree } from './types.ts';
import { reliesOnSandbox } from './types.ts';

const ALLOW: Judgement = { verdict: 'allow' };

const NO_WRITING: Record<Exclude<Place, 'inside'>, string> = {
  protected: 'is on the never-write list',
  outside: 'is outside the worktree',
  home: "is in muxcrew's home",
};

/** Whether a tool call goes ahead, is refused, or waits for a person. Guards come first, in every mode. */
export function judge(action: Action, policy: Policy, objection?: Objection): Judgement {
  const own = judgeAlone(action, policy);
  const guarded: Judgement | undefined =
    objection &&
    ('refuse' in objection
      ? { verdict: 'refuse', reason: objection.refuse }
      : { verdict: 'ask', guard: objection.ask, leaves: objection.leaves });
  const judgement = own.verdict === 'refuse' ? own : (guarded ?? own);
  if (judgement.verdict !== 'ask' || !policy.isUnattended) return judgement;
  return {
    verdict: 'refuse',
    reason: `the job is unattended, and ${judgement.guard ?? `${policy.mode} would ask about this`}`,
  };
}

function judgeAlone(action: Action, policy: Policy): Judgement {
  // The daemon judges each of these calls, by the run's token.
  if (policy.hasOwnTools && isOwnTool(action)) return ALLOW;
  const web =
    policy.canBrowse && action.kind === 'other' && /^web(search|fetch)$/i.exec(action.tool)?.[1]?.toLowerCase();
  if (policy.isReadOnly && action.kind !== 'read' && action.kind !== 'internal' && !web)
    return { verdict: 'refuse', reason: 'this run may only read' };
  if (!isListed(action, policy)) return { verdict: 'refuse', reason: "that is not among this agent's tools" };
  // An address can carry the project's text to anyone, so a fetch is still asked about.
  if (web === 'search') return ALLOW;
  const judgement = judgeAction(action, policy);
  const listed = judgement.verdict !== 'refuse' && 'paths' in action && findAskRule(action.kind, action.paths, policy);
  return listed ? { verdict: 'ask', guard: `a rule in the CLI's settings asks about ${listed}` } : judgement;
}

function judgeAction(action: Action, policy: Policy): Judgement {
  switch (action.kind) {
    case 'internal':
      return ALLOW;
    case 'read':
      return judgeRead(action, policy);
    case 'edit':
      return judgeEdit(action.paths, policy);
    case 'command':
      return judgeCommand(action.command, resolve(policy.root, action.cwd ?? ''), policy);
    case 'other': {
      const isSearch = /^websearch$/i.test(action.tool) && reliesOnSandbox(policy);
      const isAllowed = isSearch || policy.rules.some((rule) => coversTool(rule, action));
      return isAllowed || policy.mode === 'full-auto'
        ? ALLOW
        : { verdict: 'ask', rule: { type: 'tool', tool: action.tool } };
    }
  }
}

function coversTool(rule: Rule, { tool, details }: Action & { kind: 'other' }): boolean {
  if (rule.type === 'tool') return rule.tool === tool || (rule.tool.startsWith('mcp__') && namesTool(rule.tool, tool));
  const url = /^webfetch$/i.test(tool) && parseObject(details.slice(details.indexOf('{')))?.url;
  return rule.type === 'host' && typeof url === 'string' && coversHost(rule.host, hostKeyOf(url) ?? '');
}

function judgeRead(action: Action & { kind: 'read' }, policy: Policy): Judgement {
  const { paths } = action;
  const places = paths.map((path) => placeOf(path, policy.root, policy));
  if (places.includes('home'))
    return { verdict: 'refuse', reason: `${paths[places.indexOf('home')]} ${NO_WRITING.home}` };
  const isOpen = (path: string) => reliesOnSandbox(policy) && isOpenToCommands(path, policy);
  if (policy.mode === 'full-auto' && !policy.sandbox) return ALLOW;
  if (!paths.every((path, at) => isInWorktree(places[at] ?? 'outside') || isOpen(path)))
    return { verdict: 'ask', guard: 'this reads outside the worktree' };
  const found = findPrivateFile(action, policy);
  return found ? { verdict: 'ask', guard: `this reads ${found}, which is not in git and may hold secrets` } : ALLOW;
}

function judgeEdit(paths: string[], policy: Policy): Judgement {
  if (paths.length === 0) return { verdict: 'ask', guard: 'this edit does not say which file it changes' };
  for (const path of paths) {
    const place = placeOf(path, policy.root, policy);
    // A link that another job has made there, or a file of this machine's.
    if (place !== 'inside' && place !== 'protected' && policy.sandbox && /^\/tmp\/[^/]+$/.test(path))
      return {
        verdict: 'refuse',
        reason: `${path} is taken. Write ${policy.sandbox.temporary + path.slice('/tmp'.length)}, which commands see as ${path}`,
      };
    if (place !== 'inside') return { verdict: 'refuse', reason: `${path} ${NO_WRITING[place]}` };
  }
  const allowsEdits = ({ rules }: Worktree) => rules.some((rule) => rule.type === 'edits');
  const reached = paths.flatMap((path) => worktreesReached(path, policy.root, policy));
  if (policy.mode !== 'reviewed' || reached.every(allowsEdits)) return ALLOW;
  return { verdict: 'ask', rule: { type: 'edits' }, ...besideIf(reached, policy) };
}

function judgeCommand(command: string, cwd: string, policy: Policy): Judgement {
  if (reliesOnSandbox(policy)) return ALLOW;
  const line = parseShell(command);
  if (!isInWorktree(placeOf('.', cwd, policy)))
    return { verdict: 'ask', guard: 'this command runs outside the worktree' };
  const isAllowed = policy.mode === 'full-auto' || (line && isAllowedCommand(command, line, cwd, policy));
  if (isAllowed) return ALLOW;
  const folder = line ? afterMove(command, line, cwd, policy).folder : cwd;
  return {
    verdict: 'ask',
    rule: { type: 'command', command },
    prefix: line && prefixToOffer(command, line, cwd, policy),
    ...besideIf(worktreesReached('.', folder, policy), policy),
  };
}

const besideIf = (reached: Worktree[], own: Policy) => reached.some((one) => one !== own) && { isBeside: true };
