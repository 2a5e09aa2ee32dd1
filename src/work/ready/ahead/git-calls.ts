// Reads from git's own trace what a set-up has asked about its worktree.
import { parseObject } from '../../../lib/text/lines.ts';

/** These give the same answer at any commit. */
const GENERAL =
  /^(config|version|clone|ls-remote|_\w+)\b|^rev-parse( --(git-|show-|is-|absolute-|path-)\S+( hooks\S*)?)+$/;
const NAMES_BRANCH =
  /^(branch|symbolic-ref|name-rev)\b|^status\b(?!.* (--porcelain|--short|-s))| --(abbrev-ref|symbolic|all|branch|decorate)|%[dD]/;

export function askedOfGit(trace: string, worktree: string): 'branch' | 'commit' | 'nothing' {
  const events = trace.split('\n').map((line) => parseObject(line) ?? {});
  const bySession = (name: string) =>
    new Map(events.filter(({ event }) => event === name).map((one) => [one.sid, one]));
  const [starts, repositories] = [bySession('start'), bySession('def_repo')];
  const calls = [...bySession('cmd_name')].flatMap(([sid, { name }]) => {
    const argv = (starts.get(sid)?.argv ?? []) as string[];
    const call = [name, ...argv.slice(argv.indexOf(String(name)) + 1)].join(' ');
    return repositories.get(sid)?.worktree === worktree && !GENERAL.test(call) ? call : [];
  });
  if (calls.some((call) => NAMES_BRANCH.test(call))) return 'branch';
  return calls.length > 0 ? 'commit' : 'nothing';
}
