import { expect, test } from 'vitest';
import { addStep, removeStep, setFields, setLink } from '../../../src/automation/workflows/edit.ts';
import { parseWorkflow } from '../../../src/automation/workflows/parse.ts';
import { jsonSchema } from '../../../src/automation/workflows/schema.ts';
import { railsOf } from '../../../src/clients/shared/graph.ts';

const FIRST = 'steps:\n  - id: a\n    prompt: one\n';

test.each([
  [
    `${FIRST}    needs: b\n  - id: b\n    needs: [a]\n    prompt: two\n`,
    'w.yaml:4: these steps wait for each other: a needs b needs a',
  ],
  [`${FIRST}    modle: easy\n`, /^w.yaml:4: there is no key modle.*model/],
  [`${FIRST}    needs: [gone]\n`, 'w.yaml:4: there is no step gone'],
  [
    `${FIRST}  - id: b\n    prompt: |\n      Go on.\n      {{ steps.a.output }}\n`,
    'w.yaml:7: {{ steps.a.output }} may not be there yet',
  ],
  [`${FIRST}  - id: b\n    needs: a\n    prompt: "{{ steps.a.outptu }}"\n`, 'w.yaml:6: {{ steps.a.outptu }} is not'],
  [
    `${FIRST}  - id: b\n    needs: a\n    run: echo {{ steps.a.output }}\n`,
    'w.yaml:6: {{ steps.a.output }} is never put into a command',
  ],
  [
    `${FIRST}    strategy: { parallel: 2 }\n  - id: b\n    needs: a\n    prompt: "{{ steps.a.output }}"\n`,
    'w.yaml:7: {{ steps.a.output }} has several',
  ],
  [`${FIRST}    run: ls\n`, 'w.yaml:2: step a needs just one of'],
  [`${FIRST}    session: continue\n`, 'w.yaml:4: to continue a conversation'],
  [`${FIRST}  - id: a\n    ask: sure?\n`, 'w.yaml:4: there is a step a already'],
  [`on:\n  schedule: "9am"\n${FIRST}`, 'w.yaml:2: "9am" is no schedule'],
  [`${FIRST}  - id: b\n    prompt: {{ brief }}\n`, 'w.yaml:5: prompt must be text, so put it in quotes'],
  [`${FIRST}  - id: b\n    prompt: Note: this\n`, 'w.yaml:5: this is not valid YAML'],
  ['steps:\n  -\n  - 7\n  - prompt: one\n', /^w.yaml:2: .*\nw.yaml:3: .*\nw.yaml:4: id is missing$/],
  [`steps:\n${'  - 7\n'.repeat(23)}`, /w.yaml:21: .*\nand 3 more$/],
  ['', 'w.yaml:1: the file must be keys with values'],
])('a fault is refused with its line: %#', (text, message) => {
  expect(() => parseWorkflow(text, 'w.yaml')).toThrow(message);
});

test('faults of shape and of sense come together, from the top down, and a typo is not blamed twice', () => {
  const text = `${FIRST}    needs: gone\n    modle: easy\n  - id: b\n    promt: two\n    model: easy\non:\n  schedule: 9am\n`;
  expect(() => parseWorkflow(text, 'w.yaml')).toThrow(
    /^w.yaml:4: there is no step gone.*\nw.yaml:5: .* key modle.*\nw.yaml:7: .* key promt.*\nw.yaml:10: "9am".*$/,
  );
});

test("a file from Windows reads like a clean one, and another tool's braces are left alone", () => {
  const text = 'steps:\n  - id: a\n    run: |\n      docker ps --format "{{.ID}}"\n      ls\n';
  expect(parseWorkflow(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'w.yaml')).toEqual(parseWorkflow(text, 'w.yaml'));
});

test('comments survive every edit that the canvas makes', () => {
  let text =
    '# Top\nsteps:\n  # Think\n  - id: a\n    prompt: one # why\n  - id: b\n    needs: a # first\n    prompt: two\n  - id: gone\n    run: ls\n';
  text = setLink(addStep(setFields(text, 'a', { prompt: 'new', model: 'easy' }), 'c'), 'c', 'b', true);
  expect(removeStep(setLink(text, 'gone', 'c', true), 'gone')).toBe(
    '# Top\nsteps:\n  # Think\n  - id: a\n    prompt: new # why\n    model: easy\n  - id: b\n    needs: [a, c] # first\n    prompt: two\n  - id: c\n    prompt: Say what to do.\n',
  );
});

test('a step is not added with an id that is taken or cannot be one', () => {
  const text = 'steps:\n  - id: a\n    prompt: one\n';
  expect(() => addStep(text, 'a')).toThrow('There is a step a already.');
  expect(() => addStep(text, 'a b')).toThrow('letters, digits and dashes');
});

test('the graph has a rail for every need', () => {
  const steps = Object.entries({ plan: [], ui: ['plan'], api: ['plan'], test: ['ui', 'api'] }).map(([id, needs]) => ({
    id,
    needs,
  }));
  expect(railsOf(steps).map(({ step, before, after }) => `${before}o${after}${step.id}`)).toEqual([
    'o   plan',
    '├─o ui',
    'o │ api',
    'o─╯ test',
  ]);
});

test('the published schema is the one in force', async () => {
  await expect(`${JSON.stringify(jsonSchema(), null, 2)}\n`).toMatchFileSnapshot(
    '../../../config/workflow.schema.json',
  );
});

test("an edit of a step's variables keeps their comments and layout", () => {
  const step = 'steps:\n  - id: a\n    run: make\n    env:\n';
  const text = `${step}      # For the build\n      A: one # why\n      B: two\n`;
  expect(setFields(text, 'a', { env: { A: 'new', C: 'three' } })).toBe(
    `${step}      # For the build\n      A: new # why\n      C: three\n`,
  );
});

test('a mode may be spelled with an underscore', () => {
  const source = 'defaults: {permission_mode: auto_edit}\nsteps: [{id: a, prompt: b, permission_mode: full_auto}]';
  expect(parseWorkflow(source, 'a.yml')).toMatchObject({
    defaults: { permission_mode: 'auto-edit' },
    steps: [{ permission_mode: 'full-auto' }],
  });
});
