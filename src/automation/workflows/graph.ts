import { suggest } from '../../lib/text/nearest.ts';
import { PLACEHOLDER, readPlaceholder } from '../../lib/text/placeholders.ts';
import type { Fault } from '../../lib/text/yaml-file.ts';
import { needsOf, type StepFile } from './schema.ts';

const FOR_AGENTS = ['agent', 'engine', 'model', 'permission_mode', 'session', 'strategy'] as const;

/** Every step that comes before one, with a way there. */
type Ways = Map<string, string[]>;

/** All that is wrong between and within steps. Those at the `misshapen` indexes have lost a key that could not be read. */
export function faultsIn(steps: StepFile[], misshapen: Set<unknown>): Fault[] {
  return steps.flatMap((step, index) => {
    const ways = waysBack(steps, step);
    const hasLostKind = misshapen.has(index) && kindsOf(step).length === 0;
    return [
      ...(hasLostKind ? [] : faultsInKind(step)),
      ...faultsInOrder(steps, step, ways),
      ...faultsInPlaceholders(steps, step, ways),
    ].map((fault) => ({ ...fault, path: ['steps', index, ...fault.path] }));
  });
}

const kindsOf = ({ prompt, run, ask }: StepFile) => [prompt, run, ask].filter((one) => one !== undefined);

function* faultsInKind(step: StepFile): Generator<Fault> {
  if (kindsOf(step).length !== 1) yield { path: [], message: `step ${step.id} needs just one of prompt, run and ask` };
  for (const key of FOR_AGENTS)
    if (step[key] !== undefined && step.prompt === undefined)
      yield { path: [key], message: `${key} is only for a step with a prompt` };
  if (step.env && step.run === undefined) yield { path: ['env'], message: 'env is only for a step with run' };
}

function* faultsInOrder(steps: StepFile[], step: StepFile, ways: Ways): Generator<Fault> {
  const ids = steps.map(({ id }) => id);
  const index = steps.indexOf(step);
  if (ids.indexOf(step.id) < index) yield { path: ['id'], message: `there is a step ${step.id} already` };
  for (const need of needsOf(step))
    if (!ids.includes(need))
      yield { path: ['needs'], message: `there is no step ${need}. ${suggest(need, ids)}`, at: need };
  const cycle = ways.get(step.id);
  // A cycle is reported at its first step.
  if (cycle?.every((id) => ids.indexOf(id) >= index))
    yield { path: ['needs'], message: `these steps wait for each other: ${cycle.join(' needs ')}` };
  const objection = step.session === 'continue' && objectionToContinuing(steps, step);
  if (objection) yield { path: ['session'], message: objection };
}

function* faultsInPlaceholders(steps: StepFile[], step: StepFile, ways: Ways): Generator<Fault> {
  const texts = [
    ...(['prompt', 'ask', 'run'] as const).map((key) => ({ path: [key], text: step[key] ?? '' })),
    ...Object.entries(step.env ?? {}).map(([name, value]) => ({ path: ['env', name], text: String(value) })),
  ];
  for (const { path, text } of texts)
    for (const [whole, name = ''] of text.matchAll(PLACEHOLDER)) {
      const objection =
        path[0] === 'run'
          ? 'is never put into a command. Give it a name under env, and use that variable in quotes'
          : objectionToPlaceholder(steps, step, ways, name);
      if (objection) yield { path, message: `${whole} ${objection}`, at: whole };
    }
}

function waysBack(steps: StepFile[], from: StepFile): Ways {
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

function objectionToPlaceholder(steps: StepFile[], step: StepFile, before: Ways, name: string): string | undefined {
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
