// From the worktree's own git folder to the view. All writing is done in the sandbox, where a planted link leads nowhere.
import { shellWord } from '../../../lib/text/shell-word.ts';
import type { HeadState, Run } from './state.ts';

/** The view lies in the worktree's git folder. Its paths are relative, so that the repository can be moved. */
const COMMON = '../../..';

/** The keys that sign are hidden, so commits are signed when the work is handed in. */
const CONFIG = `[include]
path = ${COMMON}/config
path = ../config.worktree
[core]
repositoryformatversion = 1
bare = false
logAllRefUpdates = true
splitIndex = false
fsmonitor = false
[commit]
gpgsign = false
[tag]
gpgsign = false
[gc]
auto = 0
[maintenance]
auto = false
[include]
path = ../muxcrew-required-filters
`;

const CREATE = `
rm -rf ./*
mkdir -p objects/info refs/heads refs/tags info hooks
ln -sfn ../modules modules
[ ! -e ../info/sparse-checkout ] || cp ../info/sparse-checkout info/
`;

/** The relative path outlasts a move of the repository. git-lfs finds the person's large files only by a whole one. */
const NAME_OBJECTS = `
objects=$(printf '%s\\n' ../${COMMON}/objects "$PWD/${COMMON}/objects")
[ "$objects" = "$(cat objects/info/alternates 2>/dev/null)" ] || printf '%s\\n' "$objects" > objects/info/alternates
`;

/** What a command has packed, as `git gc` does, would go with the old list of refs. */
const UNPACK = `
[ ! -e packed-refs ] || cmp -s exported packed-refs || grep -v '^[#^]' packed-refs | { grep -vxFf exported || :; } | while read -r id ref; do
  [ -e "$ref" ] || { mkdir -p "\${ref%/*}" && echo "$id" > "$ref"; }
done
`;

/**
 * Each hook calls the person's. A set-up that installs hooks replaces these, and not theirs.
 * No link may lead nowhere: tools that walk the person's `.git`, as Node's test runner does, fail on one.
 */
const REFRESH = `
cat > exported.new && cp exported.new packed-refs.new && mv -f packed-refs.new packed-refs && mv -f exported.new exported
[ ! -e ${COMMON}/shallow ] || cp ${COMMON}/shallow shallow
for file in info/exclude info/attributes; do
  if [ -e ${COMMON}/$file ]; then [ -e $file ] || ln -sfn ../${COMMON}/$file $file; else [ ! -L $file ] || rm $file; fi
done
for hook in ${COMMON}/hooks/*; do
  name=\${hook##*/}
  case $name in *.*) continue ;; esac
  [ -x "$hook" ] && [ ! -e "hooks/$name" ] || continue
  printf '#!/bin/sh\\nhook=$(cd "\${0%%/*}/../${COMMON}/hooks" && pwd)/%s\\n[ ! -x "$hook" ] || exec "$hook" "$@"\\n' "$name" > "hooks/$name"
  chmod +x "hooks/$name"
done
`;

const COPY_INDEX = `
for base in ../sharedindex.*; do [ ! -e "$base" ] || [ -e "\${base#../}" ] || cp "$base" .; done
cp -p ../index index.new && mv -f index.new index
`;

export interface Export {
  view: string;
  branch: string | undefined;
  /** Lines of an id and a ref. */
  refs: string;
  isNew: boolean;
  /** Given if the view's HEAD is to move. */
  head: HeadState | undefined;
  withIndex: boolean;
}

export async function exportToView(inside: Run, { view, branch, refs, isNew, head, withIndex }: Export): Promise<void> {
  const format = head?.commit?.length === 64 ? '[extensions]\nobjectformat = sha256\n' : '';
  const script = [
    `set -e; cd ${shellWord(view)}`,
    isNew && `${CREATE}printf %s ${shellWord(format + CONFIG)} > config`,
    NAME_OBJECTS,
    UNPACK,
    REFRESH,
    head && moveHead(head, branch),
    withIndex && COPY_INDEX,
  ];
  await inside([script.filter(Boolean).join('\n')], refs);
}

function moveHead({ isOnOwnBranch, commit, isRebasing }: HeadState, branch: string | undefined): string {
  const ownFiles = branch ? `${shellWord(branch)} ${shellWord(`${branch}.lock`)}` : '';
  return `
rm -rf HEAD HEAD.lock index.lock ${ownFiles} MERGE_* CHERRY_PICK_HEAD REVERT_HEAD ${isRebasing ? '' : 'rebase-* sequencer'}
echo ${shellWord(isOnOwnBranch ? `ref: ${branch}` : (commit ?? ''))} > HEAD
for file in ../MERGE_*; do [ ! -e "$file" ] || cp "$file" .; done`;
}
