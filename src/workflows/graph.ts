import { suggest } from '../text/nearest.ts';
import { PLACEHOLDER, readPlaceholder } from '../text/placeholders.ts';
import type { Fault } from '../text/yaml-file.ts';
import { needsOf, type StepFile } from './schema.ts';

const FOR_AGENTS = ['agent', 'engine', 'model', 'permission_mode', 'session', 'strategy'] as const;

/** All that is wrong with steps whose shape is right. */
export function faultsIn(steps: StepFile[]): Fault[] {
  const ids = steps.map(({ id }) => id);
  return steps.flatMap((step, index) => {
    const faults: [key: PropertyKey[], message: string, at?: string][] = [];
    if (ids.indexOf(step.id) < index) faults.push([['id'], `there is a step ${step.id} already`]);
    if ([step.prompt, step.run, step.ask].filter((one) => one !== undefined).length !== 1)
      faults.push([[], `step ${step.id} needs just one of prompt, run and ask`]);
    for (const key of FOR_AGENTS)
      if (step[key] !== undefined && step.prompt === undefined)
        faults.push([[key], `${key} is only for a step with a prompt`]);
    if (step.env && step.run === undefined) faults.push([['env'], 'env is only for a step with run']);
    for (const need of needsOf(step))
      if (!ids.includes(need)) faults.push([['needs'], `there is no step ${need}. ${suggest(need, ids)}`, need]);

    const ways = waysBack(steps, step);
    const cycle = ways.get(step.id);
    // A cycle is reported at its first step.
    if (cycle?.every((id) => ids.indexOf(id) >= index))
      faults.push([['needs'], `these steps wait for each other: ${cycle.join(' needs ')}`]);
    const objection = step.session === 'continue' && objectionToContinuing(steps, step);
    if (objection) faults.push([['session'], objection]);

    const texts: [PropertyKey[], string | undefined][] = [
      [['prompt'], step.prompt],
      [['ask'], step.ask],
      [['run'], step.run],
      ...Object.entries(step.env ?? {}).map(([name, text]): [PropertyKey[], string] => [['env', name], String(text)]),
    ];
    for (const [key, text = ''] of texts)
      for (const [whole, name = ''] of text.matchAll(PLACEHOLDER)) {
        const fault =
          key[0] === 'run'
            ? 'is never put into a command. Give it a name under env, and use that variable in quotes'
            : objectionToPlaceholder(steps, step, ways, name);
        if (fault) faults.push([key, `${whole} ${fault}`, whole]);
      }
    return faults.map(([key, message, at]) => ({ path: ['steps', index, ...key], message, at }));
  });
}

/** Every step that comes before this one, with a way there. */
function waysBack(steps: StepFile[], from: StepFile): Map<string, string[]> {
  const ways = new Map(needsOf(from).map((need) => [need, [from.id, need]]));
  // A Map visits what is added while it is walked.
  for (const [id, way] of ways)
    for (const need of needsOf(steps.find((step) => step.id === id) ?? {}))
      if (!ways.has(need)) ways.set(need, [...way, need]);
  return ways;
}

export function continuedBy(steps: StepFile[], step: StepFile): StepFile[] {
  return steps.filter(({ id, prompt }) => needsOf(step).includes(id) && prompt !== undefined);
}

function objectionToContinuing(steps: StepFile[], step: StepFile): string | undefined {
  const [earlier, ...more] = continuedBy(steps, step);
  if (!earlier || more.length > 0) return 'to continue a conversation, a step must need exactly one step with a prompt';
  if (earlier.strategy || step.strategy) return 'attempts cannot share a conversation';
  if (step.agent || step.engine) return `a conversation keeps its agent and engine, so name them on ${earlier.id}`;
  const first = steps.find((other) => other.session === 'continue' && continuedBy(steps, other)[0] === earlier);
  return first === step
    ? undefined
    : `${first?.id} continues the conversation of ${earlier.id} already. Continue that one`;
}

function objectionToPlaceholder(
  steps: StepFile[],
  step: StepFile,
  before: Map<string, unknown>,
  name: string,
): string | undefined {
  const meant = readPlaceholder(name);
  if (!meant) return 'is not brief, steps.ID.output or steps.ID.outputs';
  if (!meant.step) return undefined;
  const source = steps.find(({ id }) => id === meant.step);
  const ids = steps.map(({ id }) => id);
  if (!source) return `names no step. ${suggest(meant.step, ids)}`;
  if (!before.has(source.id)) return `may not be there yet. Add ${source.id} to the needs of ${step.id}`;
  if (meant.isList) return source.strategy ? undefined : `has only one: write steps.${source.id}.output`;
  const isPicked = source.strategy?.isolated_worktrees && !needsOf(step).includes(source.id);
  return !source.strategy || isPicked ? undefined : `has several: write steps.${source.id}.outputs`;
}
