import { execa, type Options } from 'execa';

/** Time for the last output of a program that was just killed. */
const GRACE_MS = 500;

/**
 * execa, with a `timeout` that always ends the wait. execa itself kills the program and then waits for its output to
 * close, which a child of it, or a stopped tmux server, can put off for ever.
 */
export function runInTime<Given extends Options & { timeout: number }>(
  program: string,
  args: string[],
  options: Given,
) {
  const subprocess = execa(program, args, options);
  const timer = setTimeout(() => {
    for (const stream of [subprocess.stdout, subprocess.stderr]) stream?.destroy();
  }, options.timeout + GRACE_MS);
  const forget = () => clearTimeout(timer);
  subprocess.then(forget, forget);
  return subprocess;
}
