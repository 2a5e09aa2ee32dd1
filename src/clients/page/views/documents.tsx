import { FileText, MessageSquare } from 'lucide-react';
import { useState } from 'react';
import { Link } from 'wouter';
import { LARGEST_UPLOAD_BYTES } from '../../../knowledge/documents/formats.ts';
import { call } from '../data/api.ts';
import { base64Of } from '../data/files.ts';
import { ofType, useLive } from '../data/live.ts';
import { nameOf, to, useParameter } from '../data/url.ts';
import { Action, Form, useAction } from '../parts/actions.tsx';
import { ButtonLink, Empty, Fault, LoadedList, Section, View } from '../parts/basics.tsx';
import { Checkbox, Choice, Text } from '../parts/fields.tsx';
import { FileButton } from '../parts/file-button.tsx';
import { linkToFile } from './files/link.ts';
import { Reader } from './files/reader.tsx';
import { isIndexChange, Search } from './map/search.tsx';

export function Documents() {
  const [chosen, choose] = useParameter('project');
  const [path] = useParameter('path');
  const spaces =
    useLive('projects.list', {}, ofType(/^project/)).value?.flatMap(({ path, isSpace }) => (isSpace ? path : [])) ?? [];
  const folder = chosen ?? spaces[0];
  if (folder && path)
    return (
      <Reader
        folder={folder}
        path={path}
        parent={{ name: 'the documents', href: to('/documents', { project: folder }) }}
      />
    );
  const picker = folder && <Choice label="Space" options={spaces} show={nameOf} value={folder} onValue={choose} />;
  return (
    <View title="Documents" tools={picker}>
      {folder ? (
        <Space key={folder} folder={folder} />
      ) : (
        <Empty icon={FileText} title="No spaces yet.">
          A space is a folder of documents, to search and to chat about.
        </Empty>
      )}
      <Form
        label="Add the space"
        isMinor={Boolean(folder)}
        clears
        submit={async ({ name = '' }) => choose((await call('spaces.create', { name: name.trim() })).path)}
      >
        <Text label="The name of a new space" name="name" required />
      </Form>
    </View>
  );
}

function Space({ folder }: { folder: string }) {
  const upload = useAction();
  const [refusals, setRefusals] = useState<string[]>([]);
  const [replace, setReplace] = useState(false);
  async function send(files: File[]): Promise<void> {
    setRefusals([]);
    for (const file of files) {
      const messages = await base64Of(file, LARGEST_UPLOAD_BYTES, 'Use: muxcrew space add')
        .then((base64) => call('spaces.upload', { folder, name: file.name, base64, replace }))
        .then(
          ({ refused }) => refused.map(({ message }) => message),
          ({ message }) => [message],
        );
      setRefusals((earlier) => [...earlier, ...messages]);
    }
  }
  return (
    <>
      <Search folder={folder} label="Search the documents" />
      <div className="row">
        <FileButton
          label={upload.isBusy ? 'Reading…' : 'Upload files'}
          multiple
          disabled={upload.isBusy}
          take={(files) => upload.run(() => send(files))}
        />
        <ButtonLink label="Chat about them" icon={MessageSquare} href={to('/chat', { project: folder })} />
        <Checkbox
          label="Replace files of the same name"
          checked={replace}
          onChange={({ target }) => setReplace(target.checked)}
        />
      </div>
      <Fault>{refusals.join('\n')}</Fault>
      <Section title="In this space">
        <LoadedList from={useLive('spaces.documents', { folder }, isIndexChange)} whenEmpty="Nothing yet.">
          {({ path, fault }) => (
            <div key={path} className="card item spread">
              {fault ? (
                <span className="warn">{fault}</span>
              ) : (
                <Link href={linkToFile('/documents', folder, path)}>{path}</Link>
              )}
              <Action
                look="quiet"
                label={`Delete ${path}`}
                question={`Delete ${path} from the folder?`}
                run={() => call('spaces.remove', { folder, path })}
              >
                Delete
              </Action>
            </div>
          )}
        </LoadedList>
      </Section>
    </>
  );
}
