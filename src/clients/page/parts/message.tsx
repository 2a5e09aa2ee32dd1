import { X } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { useLocation } from 'wouter';
import { LARGEST_ATTACHMENT_BYTES, MEDIA_TYPES } from '../../../knowledge/attachments/limits.ts';
import { runSlash, SLASH_HELP, type SlashResult } from '../../shared/slash.ts';
import { call } from '../data/api.ts';
import { useDraft } from '../data/draft.ts';
import { base64Of } from '../data/files.ts';
import { type Fields, Form } from './actions.tsx';
import { Button } from './basics.tsx';
import { MoreOptions, TextArea } from './fields.tsx';
import { FileButton } from './file-button.tsx';

const EXTENSIONS = Object.keys(MEDIA_TYPES)
  .map((extension) => `.${extension}`)
  .join();

const REPLIES = { tour: 'The tour is in the terminal: muxcrew tour', merge: '' };
const unsentFiles = new Map<string, { file: File; id: number }[]>();

interface Props {
  /** Names its draft, which outlasts the view and a reload. */
  purpose: string;
  label: string;
  button: string;
  takesFiles?: boolean;
  /** With this, it takes slash commands. */
  context?: { folder: string | undefined; jobId?: string };
  send(message: { text: string; attach: string[] }, fields: Fields): unknown;
  /** Its view has another first action. */
  isMinor?: boolean;
  /** Fields that are folded away. */
  more?: ReactNode;
  children?: ReactNode;
}

/** A text for an agent, with files that are picked, pasted or dropped. */
export function MessageForm({
  purpose,
  label,
  button,
  takesFiles = true,
  context,
  send,
  isMinor,
  more,
  children,
}: Props) {
  const { text, write, forgetSent } = useDraft(purpose);
  const [files, setFiles] = useState(unsentFiles.get(purpose) ?? []);
  useEffect(() => void unsentFiles.set(purpose, files), [purpose, files]);
  function add(added: FileList | File[], event?: { preventDefault(): void }): void {
    if (!takesFiles || !added?.length) return;
    event?.preventDefault();
    setFiles([...files, ...Array.from(added, (file) => ({ file, id: Math.random() }))]);
  }
  const [reply, setReply] = useState('');
  const [, navigate] = useLocation();
  async function submit(fields: Fields): Promise<void> {
    const result = context && (await runSlash(text, { call, ...context }));
    setReply(replyTo(result, context?.jobId !== undefined));
    if (result) {
      forgetSent();
      if ('open' in result) navigate(`/jobs/${result.open}`);
      if ('show' in result && result.show === 'merge') navigate(`/jobs/${context.jobId}/diff`);
      return;
    }
    await send({ text, attach: await Promise.all(files.map(({ file }) => upload(file))) }, fields);
    forgetSent();
    unsentFiles.delete(purpose);
    setFiles((now) => now.filter((one) => !files.includes(one)));
  }

  return (
    <Form
      submit={submit}
      label={button}
      isMinor={isMinor && !text}
      clears
      keeps
      tools={takesFiles && <FileButton label="Attach files" multiple accept={EXTENSIONS} take={add} />}
    >
      <TextArea
        label={label}
        required
        value={text}
        onValue={write}
        onPaste={(event) => add(event.clipboardData.files, event)}
        onDrop={(event) => add(event.dataTransfer.files, event)}
      />
      {reply && <output className="plain faint">{reply}</output>}
      <div className="row">
        {files.map(({ file, id }) => (
          <Button
            key={id}
            aria-label={`Remove ${file.name}`}
            onClick={() => setFiles(files.filter((one) => one.id !== id))}
          >
            {file.name} <X />
          </Button>
        ))}
      </div>
      {children && <div className="options">{children}</div>}
      {more && <MoreOptions>{more}</MoreOptions>}
    </Form>
  );
}

function replyTo(result: SlashResult | undefined, isInJob: boolean): string {
  if (!result || 'open' in result) return '';
  if ('say' in result) return result.say;
  return result.show === 'help' ? helpFor(isInJob) : REPLIES[result.show];
}

/** Only the commands that work where it was asked for. */
function helpFor(isInJob: boolean): string {
  const useless = isInJob ? /^\/tour / : /^\/(tour|spawn|merge|yolo) /;
  return SLASH_HELP.split('\n')
    .filter((line) => !useless.test(line))
    .join('\n');
}

async function upload(file: File): Promise<string> {
  const base64 = await base64Of(file, LARGEST_ATTACHMENT_BYTES);
  return (await call('attachments.upload', { name: file.name.slice(-100), base64 })).path;
}
