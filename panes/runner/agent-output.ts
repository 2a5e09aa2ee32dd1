import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import type { Driver } from '../../src/engines/contract.ts';
import { messageOf } from '../../src/lib/refusal.ts';
import { shorten } from '../../src/lib/text/clip.ts';
import { createLineSplitter, parseObject } from '../../src/lib/text/lines.ts';
import { appender } from './append.ts';
import type { StepContext } from './step.ts';

const LONGEST_LINE_BYTES = 128 * 1024 * 1024;
const KEPT_CHARACTERS = 2000;

/** Feeds a CLI's output to its driver. No line, whatever it holds, stops the ones after it. */
export function readAgentOutput(child: ChildProcessWithoutNullStreams, driver: Driver, { files, record }: StepContext) {
  const keepRaw = appender(files.raw);
  const keepOutput = appender(files.output);
  const warn = (text: string) => record({ type: 'notice', level: 'warning', text });
  let lastOutput = '';
  const remember = (text: string) => {
    lastOutput = (lastOutput + text).slice(-KEPT_CHARACTERS);
  };

  function onLine(line: string): void {
    const message = parseObject(line);
    try {
      if (message) driver.receive(message);
      else if (line.trim()) {
        remember(`${line.slice(0, KEPT_CHARACTERS)}\n`);
        warn(`The CLI printed: ${shorten(line, 300)}`);
      }
    } catch (error) {
      warn(`A line from the CLI was skipped (${messageOf(error)}). It is in ${files.raw}`);
    }
  }

  const onTooLong = (bytes: number) => warn(`A line of ${bytes} bytes from the CLI was skipped. It is in ${files.raw}`);
  const lines = createLineSplitter(onLine, { bytes: LONGEST_LINE_BYTES, onTooLong });
  child.stdout.on('end', lines.flush).on('data', (chunk: Buffer) => {
    keepRaw(chunk);
    lines.push(chunk);
  });
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    keepOutput(text);
    remember(text);
    driver.receiveLog?.(text);
  });
  /** What the CLI last said outside its protocol, which is where it explains a failure to start. */
  return { lastOutput: () => lastOutput.trim() };
}
