import { type ReactNode, useState } from 'react';
import { LARGEST_UPLOAD_BYTES } from '../../../../knowledge/documents/formats.ts';
import { messageOf } from '../../../../lib/refusal.ts';
import { plural } from '../../../../lib/text/quantities.ts';
import { call } from '../../data/api.ts';
import { base64Of } from '../../data/files.ts';
import { useAction } from '../../parts/actions.tsx';
import { Button, Fault } from '../../parts/basics.tsx';
import { FileButton } from '../../parts/file-button.tsx';

interface Outcome {
  file: File;
  fault?: string;
  /** The space has another file of its name. */
  isTaken?: boolean;
}

/** Puts files into a space, and tells what became of them. `children` go beside its button. */
export function Upload({ folder, children }: { folder: string; children: ReactNode }) {
  const { isBusy, run } = useAction();
  const [outcomes, setOutcomes] = useState<Outcome[]>([]);
  const send = (files: File[], replace: boolean) =>
    run(async () => {
      if (!replace) setOutcomes([]);
      for (const file of files) {
        const outcome = await upload(folder, file, replace);
        setOutcomes((earlier) => [...earlier.filter((one) => one.file !== file), outcome]);
      }
    });
  const added = outcomes.filter(({ fault }) => !fault);
  const taken = outcomes.flatMap(({ file, isTaken }) => (isTaken ? file : []));
  const faults = outcomes.flatMap(({ fault }) => fault ?? []);
  return (
    <>
      <div className="row">
        <FileButton
          label={isBusy ? 'Reading…' : 'Upload files'}
          multiple
          disabled={isBusy}
          take={(files) => send(files, false)}
        />
        {children}
        <output className="faint">{added.length > 0 && `Added ${plural(added.length, 'file')}.`}</output>
      </div>
      <Fault>{faults.join('\n')}</Fault>
      {taken.length > 0 && !isBusy && (
        <Button onClick={() => send(taken, true)}>Replace {plural(taken.length, 'file')}</Button>
      )}
    </>
  );
}

/** It is safe to repeat: a file that is there already, byte for byte, counts as added. */
async function upload(folder: string, file: File, replace: boolean): Promise<Outcome> {
  try {
    const base64 = await base64Of(file, LARGEST_UPLOAD_BYTES, `Split it, or copy it into ${folder}.`);
    const [refused] = (await call('spaces.upload', { folder, name: file.name, base64, replace })).refused;
    return refused?.isTaken
      ? { file, isTaken: true, fault: `The space has another ${file.name} already.` }
      : { file, fault: refused?.message };
  } catch (error) {
    const message = messageOf(error);
    return { file, fault: message.includes(file.name) ? message : `${file.name}: ${message}` };
  }
}
