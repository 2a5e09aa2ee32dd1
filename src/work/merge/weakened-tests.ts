// Reads a change's lines, not its syntax, so that one rule serves every language.
import type { FileChange } from '../../system/git/diff.ts';
import type { Change } from '../../system/git/fork.ts';
import { type Checkout, git, splitNul } from '../../system/git/run.ts';

export const WEAKENINGS = {
  deleted: 'tests deleted or moved away',
  skipped: 'tests skipped',
  changed: 'lines of tests removed or changed',
};

const TEST_FOLDER = /(^|\/)(tests?|specs?|__tests__|__snapshots__|testdata|e2e)\//;
const TEST_NAME =
  /(^|\/)(test_[^/]+|tests?\.\w+|[^/]+[._-](test|spec)s?\.\w+|[^/]+(Tests?|IT|Spec)\.\w+|Test[A-Z][^/]*)$/;
/** Their tests stand among the code. */
const WITH_INLINE_TESTS = /\.(rs|zig)$/;
const CODE = /\.([cm]?[jt]sx?|py|rb|go|rs|java|kts?|scala|cs|php|swift|exs?|c|cc|cpp|sh|bats|dart|zig)$/;

const SKIP = [
  /\.(skip|skipIf|runIf|only|todo|failing|fails|fixme)\b|\b(x|f)(it|describe|test|context|specify)\s*[("']|\b(skip|only|todo):/,
  /\b(mark\.(skip|skipif|xfail)|importorskip|SkipTest|skipTest|skipUnless|expectedFailure|__test__)\b|\bpytest\.(xfail|exit)\(/,
  /\.Skip(f|Now)?\(|^\/\/ ?(go:|\+)build|^#!?\[(ignore|should_panic|cfg\((?!test\))|cfg_attr\(.*ignore)/,
  /@(Disabled|Enabled|Ignore|skip)|\bassume(True|False|That)\(|enabled\s*=\s*false|markTestSkipped|^(skip|pending)\b(?!\s*[=.:])/,
  /\b(process|sys|os|System)\._?[Ee]xit\(\s*0?\s*\)|^exit 0\b/,
];
const TEST_OR_ASSERTION = [
  /^(async )?def test|^func (Test|Fuzz|Example)|^#\[(\w+::)?(test|rstest|cfg\(test\))|^(pub )?mod tests?\b|^@\w*Test\b/,
  /^(await )?(it|test|describe|context|specify)\b(\.\w+)*\s*[("'`]|^class Test|\bvoid test|\bfunction test/,
  /\b(debug_)?assert|\bexpect\s*[({]|\.should\b|\.to\b|\bt\.(Error|Fatal|Fail|is|ok|equal|deepEqual|throws)|\b(require|pytest)\.[Ra-zA-Z]+\(/,
];

export const isTestFile = (path: string) => TEST_FOLDER.test(path) || TEST_NAME.test(path);

/** The test files in which a change takes something away, each with what. New tests are no weakening. */
export async function weakenedTests(repo: Checkout, { from, commit, files }: Change & { files: FileChange[] }) {
  const found = new Map<string, string>();
  if (!files.some(({ path }) => isTestFile(path) || WITH_INLINE_TESTS.test(path))) return found;
  const listing = splitNul(await git(repo, ['diff-tree', '-r', '-z', '-M', '--name-status', from, commit]));
  const edits: { path: string; removed: string[]; added: string[]; isNew: boolean }[] = [];
  while (listing.length > 0) {
    const [status = '', path = ''] = listing.splice(0, 2);
    const now = status.startsWith('R') ? (listing.shift() ?? '') : path;
    if (!isTestFile(path) && !WITH_INLINE_TESTS.test(path)) continue;
    const isMovedAway = (TEST_NAME.test(path) && !TEST_NAME.test(now)) || (isTestFile(path) && !isTestFile(now));
    if (isTestFile(path) && (status === 'D' || isMovedAway)) found.set(path, WEAKENINGS.deleted);
    else edits.push({ path: now, isNew: status === 'A', ...(await changedLines(repo, { from, commit }, [path, now])) });
  }

  // A line that has only moved, even to another file, is still there.
  const added = countLines(edits.flatMap((one) => one.added));
  const removed = countLines(edits.flatMap((one) => one.removed));
  const exceeds = (more: Map<string, number>, less: Map<string, number>) => (line: string) =>
    (more.get(plain(line)) ?? 0) > (less.get(plain(line)) ?? 0);
  for (const edit of edits) {
    const isTest = isTestFile(edit.path);
    const fresh = edit.added.filter(exceeds(added, removed));
    const gone = edit.removed.filter(exceeds(removed, added));
    const rewrapped = edit.added
      .filter((line) => !COMMENT.test(line))
      .map(plain)
      .join('');
    // Outside test files, `.skip` and `#[cfg]` are ordinary code.
    const skips = isTest ? SKIP : [/^#\[(ignore|should_panic|cfg_attr\(.*ignore)/];
    const isCutShort =
      isTest && !edit.isNew && fresh.some((line) => /^(return;?|\/\*|""")$/.test(line)) && !fresh.some(isTestLine);
    if (CODE.test(edit.path) && (isCutShort || fresh.some((line) => skips.some((one) => one.test(line)))))
      found.set(edit.path, WEAKENINGS.skipped);
    else if (gone.some((line) => (isTest ? saysSomething(line) && !rewrapped.includes(plain(line)) : isTestLine(line))))
      found.set(edit.path, WEAKENINGS.changed);
  }
  return found;
}

const COMMENT = /^(\/\/|\/?\*|# )/;

/** In a test file, any such line may be a case, an expected value or the exit code. */
const saysSomething = (line: string) => /\w/.test(line) && !COMMENT.test(line) && !IMPORT.test(line);
const IMPORT = /^(import |from \S+ import |use |const .*require\()/;

const isTestLine = (line: string) => !IMPORT.test(line) && TEST_OR_ASSERTION.some((one) => one.test(line));

/** A formatter's changes are none. */
const plain = (line: string) => line.replace(/[\s;,]/g, '').replaceAll('"', "'");

function countLines(lines: string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const line of lines.map(plain)) counts.set(line, (counts.get(line) ?? 0) + 1);
  return counts;
}

async function changedLines(repo: Checkout, { from, commit }: Change, paths: string[]) {
  const options = ['-r', '-M', '-p', '-U0'];
  const patch = await git(repo, ['--literal-pathspecs', 'diff-tree', ...options, from, commit, '--', ...paths]);
  const lines = patch.slice(patch.indexOf('\n@@') + 1 || patch.length).split('\n');
  const signed = (sign: string) => lines.flatMap((line) => (line[0] === sign && line.slice(1, 1000).trim()) || []);
  return { removed: signed('-'), added: signed('+') };
}
