import { isProtected } from '../../engines/policy/paths.ts';
import { digestOf } from '../../lib/digest.ts';
import { Refusal } from '../../lib/refusal.ts';
import { makeFirstCommit, previewFirstCommit } from '../../system/git/init.ts';
import { findCheckoutRoot, listBranches } from '../../system/git/repository.ts';
import type { Checkout } from '../../system/git/run.ts';
import { isInside } from '../../system/home/inside.ts';
import { defaults } from '../config/schema.ts';
import type { Context } from '../context.ts';
import { registerProject } from './find.ts';

/** The first commit that adding a folder would make, or null if it has commits. */
export async function planFirstCommit({ home }: Context, folder: Checkout) {
  const root = findCheckoutRoot(folder.path);
  const inPlace = 'Or let jobs edit this folder itself, with no review: muxcrew project add --in-place';
  if (root && root !== folder.path) {
    throw new Refusal(
      'conflict',
      `${folder.path} lies inside the repository ${root}. To use that, just run: muxcrew run\n${inPlace}`,
    );
  }
  if (root && (await listBranches(folder)).length > 0) return null;
  if (isInside(home.root, folder.path)) {
    throw new Refusal(
      'conflict',
      `${folder.path} holds muxcrew's home, which must not be committed. Add a folder below it.`,
    );
  }
  const files = await previewFirstCommit(folder);
  return { files, sensitive: files.filter((file) => isProtected(file)), digest: digestOf(files) };
}

/** `approved` is the digest of the list of files that the person saw. */
export async function addRepository(context: Context, folder: Checkout, approved: string | undefined) {
  const plan = await planFirstCommit(context, folder);
  if (plan && plan.digest !== approved) {
    throw new Refusal(
      'conflict',
      'The files for the first commit are not the ones you saw. Run muxcrew project add again.',
    );
  }
  if (plan) await makeFirstCommit(folder, defaults.commit_timeout_seconds * 1000);
  return registerProject(context, folder.path, false);
}
