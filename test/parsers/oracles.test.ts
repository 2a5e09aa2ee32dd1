import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createTwoFilesPatch } from 'diff';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { fromStored, toStored } from '../../src/apps/values.ts';
import { setFields } from '../../src/automation/workflows/edit.ts';
import { parseWorkflow } from '../../src/automation/workflows/parse.ts';
import { HomeConfig } from '../../src/core/config/home-config.ts';
import { keyPath } from '../../src/core/config/keys.ts';
import { homeSettings } from '../../src/core/config/schema.ts';
import { readJournal } from '../../src/core/runs/journal-reader.ts';
import { windowName } from '../../src/core/runs/window-name.ts';
import { wordsOf } from '../../src/engines/policy/rules.ts';
import { listField, readFrontMatter } from '../../src/knowledge/agents/front-matter.ts';
import { frame } from '../../src/knowledge/agents/quote-outside-text.ts';
import { mentionsIn, replaceMentions } from '../../src/lib/markdown/mentions.ts';
import { readPatch } from '../../src/lib/patch/read.ts';
import { requireExactNumbers } from '../../src/lib/text/exact-numbers.ts';
import { withoutFrames } from '../../src/lib/text/framed.ts';
import { parseDollars } from '../../src/lib/text/quantities.ts';
import { isApproval, pickIn } from '../../src/lib/text/verdicts.ts';
import { nextTime } from '../../src/lib/time/schedule.ts';
import { FILES } from './samples.ts';

const SEEDED = { seed: 1, numRuns: 100 };
function holds(...given) {
  const check = given.pop();
  // fast-check takes what a check returns for its verdict.
  fc.assert(
    fc.property(...given, (...values) => void check(...values)),
    SEEDED,
  );
}
const madeOf = (...pieces) => fc.string({ unit: fc.constantFrom(...pieces), minLength: 1 });
const tricky = madeOf(
  'a',
  'é',
  '🎉',
  ' ',
  '\n',
  '"',
  "'",
  '"""',
  '\\',
  '#',
  ': ',
  '- ',
  '=',
  '[',
  '*',
  '$&',
  '---',
  'true',
  '1',
);
const name = fc.stringMatching(/^[a-z]{1,8}$/);

test('the words of a plain command are those that bash passes on', () => {
  const typed = madeOf(
    'a',
    'n',
    ' ',
    ' ',
    '"',
    "'",
    '\\',
    "$'",
    '$"',
    '\\\n',
    '\\x41',
    '#',
    '=',
    '{',
    ',',
    '}',
    '$',
    '\r',
  );
  holds(typed, (text) => {
    const command = `printf '%s\\0' first ${text} last`;
    const words = wordsOf(command);
    fc.pre(words !== undefined);
    const { stdout } = spawnSync('bash', ['--norc', '-c', command], {
      env: { PATH: process.env.PATH },
      encoding: 'utf8',
    });
    expect(words.slice(2)).toEqual(stdout.split('\0').slice(0, -1));
  });
});

test('front matter that is valid YAML reads as YAML does', () => {
  const tools = fc.array(
    fc.oneof(
      name,
      name.map((one) => `Bash(${one} a, b:*)`),
    ),
    { minLength: 1 },
  );
  holds(fc.array(tricky, { minLength: 1 }), tools, tricky, (parts, tools, body) => {
    const yaml = stringify({ description: parts.join(' a few words '), tools });
    const { description } = parse(yaml);
    const read = readFrontMatter(`---\n${yaml}---\n${body}`);
    expect([read.fields.description, listField(read.fields, 'tools'), read.body]).toEqual([
      description,
      tools,
      body.trim(),
    ]);
  });
});

test('a setting comes back as it was set, however its file was saved, and the others stay', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'mc-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, 'config.toml');
  const { sample, read } = FILES['config.toml'];
  const before = await read(Buffer.from(sample), file);
  const saved = fc.constantFrom('\n', '\r\n', '\r').map((end) => `\ufeff${sample.replaceAll('\n', end)}`);
  const roundTrip = fc.asyncProperty(saved, fc.constantFrom('check', 'setup'), tricky, async (text, key, value) => {
    writeFileSync(file, text);
    const config = new HomeConfig(file);
    await config.write([key], value);
    expect(await config.read()).toEqual({ ...before, [key]: value });
  });
  await fc.assert(roundTrip, SEEDED);
});

test('a part of a key in quotes may hold dots', () => {
  holds(madeOf('a', '.', '/', ' ', '-'), (model) => {
    expect(keyPath(homeSettings, `prices."${model}".input`)).toEqual(['prices', model, 'input']);
  });
});

test('a prompt that the canvas sets is the one that runs, and nothing else changes', () => {
  const { sample } = FILES['workflow.yaml'];
  const { steps } = parseWorkflow(sample, 'w.yaml');
  holds(
    tricky.filter((text) => text.trim() !== ''),
    (prompt) => {
      expect(parseWorkflow(setFields(sample, 'plan', { prompt }), 'w.yaml').steps).toEqual([
        { ...steps[0], prompt },
        steps[1],
      ]);
    },
  );
});

test('a schedule fires at the first minute that fits it', () => {
  const after = fc.date({ min: new Date('2020-01-01'), max: new Date('2040-01-01'), noInvalidDate: true });
  holds(fc.integer({ min: 1, max: 30 }), fc.nat(23), fc.nat(6), after, (step, hour, weekday, after) => {
    const time = new Date(after).setUTCSeconds(60, 0);
    const first = new Date(time);
    while (first.getUTCMinutes() % step || first.getUTCHours() !== hour || first.getUTCDay() !== weekday)
      first.setTime(first.getTime() + 60_000);
    expect(nextTime({ cron: `*/${step} ${hour} * * ${weekday}`, zone: 'UTC' }, after)).toEqual(first);
  });
});

test('dollars come back as Intl writes them', () => {
  const { format } = new Intl.NumberFormat('en-US', { style: 'currency', currency: 'USD' });
  holds(fc.nat(1e9), (cents) => expect(parseDollars(format(cents / 100))).toBe(cents / 100));
});

test('a JSON number is let through only if parsing keeps its digits, and one in a string always is', () => {
  const digitsOf = (number) => number.replace(/e.*|\D/g, '').replace(/^0+|0+$/g, '');
  holds(fc.stringMatching(/^-?[1-9]\d{0,19}(\.\d{1,9})?(e-?\d{1,3})?$/), tricky, (number, text) => {
    requireExactNumbers(JSON.stringify([text, text + number]));
    if (digitsOf(String(Number(number))) !== digitsOf(number))
      expect(() => requireExactNumbers(`[${JSON.stringify(text)},${number}]`)).toThrow('too precise');
  });
});

test("an app's values come back as they were given", () => {
  const time = fc
    .date({ min: new Date('1000-01-01'), max: new Date('9999-12-31'), noInvalidDate: true })
    .map((date) => date.toJSON());
  const values = {
    text: tricky,
    int: fc.maxSafeInteger(),
    decimal: fc.stringMatching(/^-?\d{1,40}\.\d{1,30}$/),
    bool: fc.boolean(),
    date: time.map((text) => text.slice(0, 10)),
    datetime: time,
    json: fc.array(fc.oneof(tricky, fc.integer())),
  };
  for (const [type, given] of Object.entries(values))
    holds(given, (value) => expect(fromStored({ type }, toStored({ name: 'a', type }, value))).toEqual(value));
});

test('frames give way to their names, and what is around them stays', () => {
  const reference = fc.record({
    kind: name,
    name,
    text: fc.oneof(
      tricky,
      tricky.map((text) => frame([{ kind: 'page', name: 'inner', text }])),
    ),
  });
  holds(name, fc.array(reference, { minLength: 1 }), tricky, (before, references, after) => {
    const names = references.map(({ name }) => `\nSent with it: ${name}`).join('');
    expect(withoutFrames(`${before}\n${frame(references)}${after}`)).toBe(before + names + after);
  });
});

test('the mentions that are found are those that are replaced, and none is in code', () => {
  const forms = fc.constantFrom('@N', '(@N)', '@N,', '**@N**', '@"N"', '`@N`', 'me@N', 'N');
  holds(fc.array(fc.tuple(forms, name)), (words) => {
    const isMention = ([form]) => /^[(*]*@/.test(form);
    const text = words.map(([form, one]) => form.replace('N', one)).join(' ');
    const replaced = words.map((word) =>
      (isMention(word) ? word[0].replace(/@"?N"?/, '<N>') : word[0]).replace('N', word[1]),
    );
    expect(mentionsIn(text)).toEqual([...new Set(words.filter(isMention).map(([, one]) => one))]);
    expect(replaceMentions(text, (one) => `<${one}>`)).toBe(replaced.join(' '));
  });
});

test("a verdict is its own line: a reviewer's first, and a judge's last", () => {
  holds(tricky, fc.constantFrom('', '**', '## '), fc.nat(9), (words, mark, number) => {
    expect([isApproval(`${mark}APPROVE\n${words}`), isApproval(`No ${words}\n${mark}APPROVE`)]).toEqual([true, false]);
    expect(pickIn(`PICK: 11\n${words}\n${mark}PICK: attempt ${number}\nI do not PICK 12`)).toBe(number);
  });
});

test('each line of a patch has the number that it has in its file', () => {
  const lines = fc.array(fc.constantFrom('a', 'b', '', '-- a', '++ b', '@@ -1 +1 @@', 'diff --git a/x b/x', '\\ No'), {
    maxLength: 30,
  });
  holds(lines, lines, (old, now) => {
    const [before, after] = [old, now].map((all) => all.map((line) => `${line}\n`).join(''));
    fc.pre(before !== after);
    const patch = createTwoFilesPatch('a/f', 'b/f', before, after, undefined, undefined, { context: 1 }).replace(
      /^=+/,
      'diff --git a/f b/f',
    );
    const files = readPatch(patch);
    expect(files.map(({ name, added, removed }) => [name, added - removed])).toEqual([['f', now.length - old.length]]);
    for (const { text, number, oldNumber } of files[0].hunks.flatMap((hunk) => hunk.lines))
      expect(text).toBe(number ? now[number - 1] : old[oldNumber - 1]);
  });
});

test('a journal gives each whole line once, wherever its writer has got to and however small the batches', () => {
  const folder = mkdtempSync(join(tmpdir(), 'mc-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, 'journal.jsonl');
  holds(fc.array(tricky), fc.nat(100), fc.integer({ min: 1, max: 50 }), (texts, written, most) => {
    const bytes = Buffer.from(texts.map((text) => `${JSON.stringify(text)}\n`).join(''));
    const lines = [];
    let batch = { offset: 0 };
    for (const content of [bytes.subarray(0, written), bytes]) {
      writeFileSync(file, content);
      do {
        batch = readJournal(file, batch.offset, undefined, most);
        lines.push(...batch.lines);
      } while (batch.hasMore);
    }
    expect(lines.map((line) => JSON.parse(line))).toEqual(texts);
  });
});

test("a window's name holds nothing that tmux would act on", () => {
  holds(fc.oneof(tricky, fc.string({ unit: 'binary' })), (title) =>
    expect(windowName('k3fa9xyz', `#(${title})`)).toMatch(/^k3fa( [\p{L}\p{N}-]{1,12})?$/u),
  );
});
