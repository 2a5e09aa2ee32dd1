import type { Output } from '../../src/clients/shared/client.ts';
import { describePlace } from '../../src/clients/shared/hosts.ts';
import { describeAnswer, editableOf, type Option, roleOf, shortDigest } from '../../src/core/decisions/card.ts';
import { maskSecrets } from '../../src/lib/secrets/find.ts';
import { shorten } from '../../src/lib/text/clip.ts';
import { markOf, type Verb, writeAction } from './actions.ts';
import { toPart } from './card-sections.ts';
import type { Part, Post } from './mask-and-fit.ts';
import type { Button, Platform } from './platform.ts';

export type Decision = Output<'decisions.get'>;

/** With the other buttons, that fills Discord's five rows. Further options are chosen by their numbers. */
const MOST_OPTIONS = 20;
const LONGEST_TITLE = 140;

export function labelOf({ label }: Option): string {
  // A narrow button loses its end, which is all that tells these two apart.
  return label.replace(/^Always (allow .*) in this (job|project)$/, 'This $2: always $1');
}

/** Whose decision it is, and what waits for it. */
export function aboutOf({ projectName, host, jobTitle, holdsUp, state }: Decision): string {
  return [
    projectName && shorten(projectName, 40),
    describePlace(host),
    jobTitle && shorten(jobTitle, 80),
    state === 'open' && holdsUp,
  ]
    .filter(Boolean)
    .join(' · ');
}

export async function cardOf(platform: Platform, decision: Decision, { isPrivate = false } = {}): Promise<Post> {
  const { id, kind, title, sections, options, multiple, freeText, state } = decision;
  const wholeTitle: Part = kind === 'question' ? { text: title, look: 'quote' } : { text: title, isVital: true };
  const card = {
    key: `decision ${id}`,
    title,
    about: aboutOf(decision),
    parts: [...(title.length > LONGEST_TITLE ? [wholeTitle] : []), ...sections.map(toPart), ...listOptions(decision)],
  };
  if (state !== 'open') return { ...card, notes: describeClosed(decision) };

  const seen = decision.isRevised ? shortDigest(decision.digest) : undefined;
  const action = (verb: Verb, ...about: Option[]) => writeAction({ verb, id, mark: markOf(...about), isPrivate, seen });
  const shown = options.slice(0, MOST_OPTIONS);
  const approving = options.find(({ role }) => role === 'approve');
  const buttons: (Button | false | undefined)[] = [
    ...(multiple ? [] : shown.flatMap((option) => buttonsFor(decision, option, action))),
    options.length > MOST_OPTIONS && { label: 'Choose by number', action: action('numbers', ...options) },
    approving &&
      (await canEdit(platform, editableOf(decision, approving))) && {
        label: 'Edit',
        action: action('edit', approving),
      },
    ...(freeText
      ? [
          { label: 'My own words', action: action('words') },
          { label: 'Decline', action: action('decline'), refuses: true },
        ]
      : []),
  ];
  const choices = shown.map(({ label }, index) => ({ label, value: String(index + 1) }));
  return {
    ...card,
    notes:
      options.length > MOST_OPTIONS
        ? [`Only ${MOST_OPTIONS} of ${options.length} options fit below. For the others, press Choose by number.`]
        : undefined,
    buttons: buttons.filter((button) => !!button),
    choices: multiple && choices.length > 0 ? { action: action('several', ...options), options: choices } : undefined,
  };
}

export function describeClosed(decision: Decision): string[] {
  const { kind, answer, answeredBy, answeredVia, voidReason, outcome } = decision;
  if (!answer) return [`No longer open: ${voidReason}.`];
  const options = decision.options.map((option) => ({ ...option, label: labelOf(option) }));
  const isMerging = kind === 'merge' && roleOf(decision, answer) === 'approve';
  return [
    `${answeredBy} answered (${answeredVia}): ${describeAnswer({ options }, answer) || 'declined'}`,
    ...(outcome || isMerging ? [outcome ?? 'Checking the merged result…'] : []),
  ];
}

/** Options that have keys are muxcrew's own actions. Their buttons say all but their descriptions. */
function listOptions({ kind, options }: Decision): Part[] {
  const isNumbered = options.length > MOST_OPTIONS;
  if (!isNumbered && options.some(({ key }) => key))
    return options.flatMap(({ label, description }) =>
      description ? { text: `${label}: ${description}`, look: 'small' } : [],
    );
  const lines = options.map(
    ({ label, description }, index) =>
      `${isNumbered ? `${index + 1}.` : '•'} ${label}${description ? `: ${description}` : ''}`,
  );
  return [{ text: lines.join('\n'), look: kind === 'question' ? 'quote' : undefined }];
}

function buttonsFor(
  { kind, options }: Decision,
  option: Option,
  action: (verb: Verb, option: Option) => string,
): Button[] {
  const { id, key, role, notePrompt, isHarmless } = option;
  const label = labelOf(option);
  const refuses = role === 'deny';
  const isConfirmed = option.question || (key && !role && !notePrompt && !isHarmless && !id.startsWith('allow'));
  // A stored card may lack the prompt, and with no note this answer would end its job.
  const takesNote = notePrompt !== undefined || (refuses && ['plan', 'merge'].includes(kind) && id !== 'cancel');
  const isDangerous = isConfirmed || (refuses && !takesNote);
  const style = option === options[0] ? 'primary' : isDangerous ? 'danger' : undefined;
  if (kind === 'permission' && refuses)
    return [
      { label, action: action('choose', option), style, refuses },
      { label: `${label} with a note`, action: action('note', option), refuses },
    ];
  const verb = takesNote ? 'note' : isConfirmed ? 'confirm' : 'choose';
  return [{ label, action: action(verb, option), style, refuses: refuses || takesNote }];
}

/** An edit of a masked text would put the mask in its place. */
async function canEdit({ longestInput }: Platform, text: string | null): Promise<boolean> {
  return text !== null && text.length <= longestInput && (await maskSecrets(text)) === text;
}
