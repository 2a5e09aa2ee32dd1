// The canvas changes a workflow through these, so that its comments and layout stay. The page loads this file.

import { type Document, isMap, isScalar, isSeq, parseDocument, type YAMLMap, type YAMLSeq } from 'yaml';
import { Refusal } from '../../lib/refusal.ts';
import { parseYaml } from '../../lib/text/yaml-document.ts';

export const STEP_ID = /^[A-Za-z\d][\w-]{0,63}$/;

export interface Sketch {
  id: string;
  needs: string[];
  fields: Record<string, unknown>;
}

/** The steps as far as they can be made out, faults or not. Undefined if the text is no YAML. */
export function sketchSteps(text: string): Sketch[] | undefined {
  try {
    const document = parseYaml(text, 'The workflow', { merge: true });
    const steps = document.get('steps');
    if (document.errors.length > 0 || !isSeq(steps)) return undefined;
    const all: unknown[] = steps.toJS(document);
    return all.flatMap((one) => {
      const fields = Object(one);
      return fields.id === undefined
        ? []
        : { id: String(fields.id), needs: [fields.needs ?? []].flat().map(String), fields };
    });
  } catch {
    return undefined;
  }
}

function change(text: string, edit: (steps: YAMLSeq, document: Document) => void): string {
  const document = parseDocument(text);
  edit(document.get('steps') as YAMLSeq, document);
  const written = document.toString({
    lineWidth: 0,
    flowCollectionPadding: /[[{] \w/.test(text.replace(/\{\{.*?\}\}/g, '')),
    indentSeq: !/^steps:.*\n(?:\s*#.*\n)*-/m.test(text),
  });
  return text.includes('\r\n') ? written.replace(/\r?\n/g, '\r\n') : written;
}

const stepIn = (steps: YAMLSeq, id: string) =>
  steps.items.find((step): step is YAMLMap => isMap(step) && String(step.get('id')) === id);

/** Undefined removes a key. */
export function setFields(text: string, id: string, fields: Record<string, unknown>): string {
  return change(text, (steps, document) => {
    const step = stepIn(steps, id);
    if (step) assign(step, fields, document);
  });
}

/** A scalar or a map that is there already keeps its own node, and with that its comments. */
function assign(map: YAMLMap, fields: object, document: Document): void {
  for (const [key, value] of Object.entries(fields)) {
    const old = map.get(key, true);
    if (value === undefined) map.delete(key);
    else if (typeof value !== 'object') map.set(key, value);
    else if (isMap(old)) {
      const removals = old.items.map((pair) => [String(pair.key), undefined]);
      assign(old, { ...Object.fromEntries(removals), ...value }, document);
    } else map.set(key, Object.assign(document.createNode(value, { flow: true }), { comment: old?.comment }));
  }
}

export function setLink(text: string, from: string, to: string, isLinked: boolean): string {
  return change(text, (steps, document) => {
    const step = stepIn(steps, to);
    const old: unknown = step?.get('needs', true);
    const needs = isSeq(old) ? old : (document.createNode([], { flow: true }) as YAMLSeq);
    if (isScalar(old) && old.value !== null)
      Object.assign(needs, { comment: old.comment }).add(document.createNode(old.value));
    const isIt = (need: unknown) => isScalar(need) && String(need.value) === from;
    if (!isLinked) needs.items = needs.items.filter((need) => !isIt(need));
    else if (!needs.items.some(isIt)) needs.add(document.createNode(from));
    if (needs.items.length > 0 || needs.comment) step?.set('needs', needs);
    else step?.delete('needs');
  });
}

export function addStep(text: string, id: string): string {
  const refuse = (why: string) => new Refusal('invalid', why, { id: why });
  if (!STEP_ID.test(id)) throw refuse('An id is made of up to 64 letters, digits and dashes.');
  if (sketchSteps(text)?.some((step) => step.id === id)) throw refuse(`There is a step ${id} already.`);
  return change(text, (steps, document) => steps.add(document.createNode({ id, prompt: 'Say what to do.' })));
}

export function removeStep(text: string, id: string): string {
  const later = sketchSteps(text)?.filter(({ needs }) => needs.includes(id)) ?? [];
  const unlinked = later.reduce((now, step) => setLink(now, id, step.id, false), text);
  return change(unlinked, (steps) => {
    steps.items = steps.items.filter((step) => step !== stepIn(steps, id));
  });
}
