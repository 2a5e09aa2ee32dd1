import { X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useFormContext } from 'react-hook-form';
import { useLocation } from 'wouter';
import { LARGEST_ATTACHMENT_BYTES, MEDIA_TYPES } from '../../../knowledge/attachments/limits.ts';
import { messageOf, Refusal } from '../../../lib/refusal.ts';
import { isSlashCommand, runSlash, SLASH_HELP, type SlashResult } from '../../shared/slash.ts';
import { base64Of, requireSize } from '../data/files.ts';
import type { Send } from '../data/send.ts';
import { useField } from '../form/field.ts';
import { Labelled, TextAreaField } from '../form/fields.tsx';
import { Form } from '../form/form.tsx';
import { type KeptFile, keepFile, readKeptFile } from '../form/kept-files.ts';
import { Button } from './basics.tsx';
import { FileButton } from './file-button.tsx';

const EXTENSIONS = Object.keys(MEDIA_TYPES)
  .map((extension) => `.${extension}`)
  .join();

const REPLIES = { tour: 'The tour is in the terminal: muxcrew tour', merge: '' };

interface Props<Choices> {
  id: string;
  title: string;
  label: string | ((choices: Choices) => string);
  button: string;
  /** The first values of its other fields. Slash commands act on the `folder` among them. */
  choices: Choices;
  jobId?: string;
  deliver(message: { text: string; attach: string[] } & Choices, send: Send): unknown;
  /** Its view has another first action. */
  isMinor?: boolean;
  children?(choices: Choices): ReactNode;
}

/** A text for an agent or a slash command, with files that are picked, pasted or dropped. */
export function MessageForm<Choices extends { folder: string }>(props: Props<Choices>) {
  const { id, title, label, button, choices, jobId, deliver, isMinor, children } = props;
  const [reply, setReply] = useState('');
  const [, navigate] = useLocation();
  return (
    <Form
      {...{ id, title, isMinor }}
      label={button}
      done=""
      blank={{ ...choices, text: '', attach: [] as KeptFile[] }}
      submit={async ({ values, send }) => {
        const words = 'A slash command takes no files. Remove them, or send them in a message.';
        if (values.attach.length > 0 && isSlashCommand(values.text))
          throw new Refusal('invalid', words, { attach: words });
        const result = await runSlash(values.text, { call: send, folder: values.folder || undefined, jobId });
        setReply(replyTo(result, jobId !== undefined));
        if (!result) {
          const attach = await Promise.all(values.attach.map((file) => upload(file, send)));
          return deliver({ ...values, attach }, send);
        }
        if ('open' in result) navigate(`/jobs/${result.open}`);
        if ('show' in result && result.show === 'merge') navigate(`/jobs/${jobId}/diff`);
      }}
      tools={<AttachButton />}
    >
      {(values) => (
        <>
          <TextWithFiles label={typeof label === 'string' ? label : label(values)} />
          {reply && <output className="plain faint">{reply}</output>}
          {children?.(values)}
        </>
      )}
    </Form>
  );
}

function useAddFiles() {
  const form = useFormContext<{ attach: KeptFile[] }>();
  return (files: FileList | File[], event?: { preventDefault(): void }) => {
    if (files.length > 0) event?.preventDefault();
    form.clearErrors('attach');
    for (const file of Array.from(files))
      try {
        requireSize(file, LARGEST_ATTACHMENT_BYTES);
        const { kept, stored } = keepFile(file);
        stored.catch(() =>
          form.setError('attach', { message: `The browser cannot keep ${file.name}. Send it before you reload.` }),
        );
        form.setValue('attach', [...form.getValues('attach'), kept]);
      } catch (error) {
        form.setError('attach', { message: messageOf(error) });
      }
  };
}

function AttachButton() {
  return <FileButton label="Attach files" multiple accept={EXTENSIONS} take={useAddFiles()} />;
}

function TextWithFiles({ label }: { label: string }) {
  const [files, add] = [useField<KeptFile[]>('attach', { label: 'Files' }), useAddFiles()];
  return (
    <>
      <TextAreaField
        label={label}
        name="text"
        alias="brief"
        required
        onPaste={(event) => add(event.clipboardData.files, event)}
        onDrop={(event) => add(event.dataTransfer.files, event)}
      />
      {(files.value.length > 0 || files.fault) && (
        <Labelled field={files}>
          <div className="row">
            {files.value.map((file) => (
              <Button
                key={file.fileId}
                aria-label={`Remove ${file.name}`}
                onClick={() => files.set(files.value.filter(({ fileId }) => fileId !== file.fileId))}
              >
                {file.name} <X />
              </Button>
            ))}
          </div>
        </Labelled>
      )}
    </>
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

async function upload(kept: KeptFile, send: Send): Promise<string> {
  const file = await readKeptFile(kept);
  const gone = `The browser has dropped ${kept.name}. Remove it, and attach it again.`;
  if (!file) throw new Refusal('missing', gone, { attach: gone });
  const base64 = await base64Of(file, LARGEST_ATTACHMENT_BYTES);
  return (await send('attachments.upload', { name: file.name.slice(-100), base64 }, kept.fileId)).path;
}
