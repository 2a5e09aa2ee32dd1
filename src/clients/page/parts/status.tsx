import {
  CircleAlert,
  CircleCheck,
  CircleDashed,
  CircleDollarSign,
  CircleDot,
  CirclePause,
  CircleSlash,
  CircleX,
  Clock,
  GitMerge,
  GitPullRequest,
  ListChecks,
  type LucideIcon,
  MessageCircleQuestionMark,
  Repeat,
  ShieldQuestionMark,
} from 'lucide-react';

export type Tone = 'faint' | 'busy' | 'warn' | 'review' | 'good' | 'bad';

/** States of jobs, firings and pages, and kinds of decision. */
const LOOKS: [Tone, LucideIcon, string[]][] = [
  ['faint', Clock, ['queued', 'due', 'connecting']],
  ['faint', CircleSlash, ['cancelled', 'skipped', 'stopped', 'off']],
  ['busy', CircleDot, ['running', 'checking', 'merging']],
  ['review', GitPullRequest, ['review', 'pick', 'feedback']],
  ['review', GitMerge, ['merge']],
  ['good', CircleCheck, ['done', 'passed', 'live', 'on', 'ready']],
  ['bad', CircleX, ['failed', 'base', 'away']],
  ['bad', Repeat, ['routine']],
  ['warn', ShieldQuestionMark, ['permission', 'trust', 'confirm', 'schema']],
  ['warn', MessageCircleQuestionMark, ['question', 'reply']],
  ['warn', ListChecks, ['plan', 'step']],
  ['warn', CircleDollarSign, ['budget', 'price']],
  ['warn', CirclePause, ['paused', 'stalled', 'draining']],
  ['warn', CircleAlert, ['waiting', 'model', 'checks', 'wiki', 'unreviewed', 'proposed']],
];

export function lookOf(status: string): { tone: Tone; Icon: LucideIcon } {
  const [tone, Icon] = LOOKS.find(([, , all]) => all.includes(status)) ?? ['faint', CircleDashed];
  return { tone, Icon };
}
