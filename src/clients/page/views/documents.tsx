import { FileText, MessageSquare } from 'lucide-react';
import { Link } from 'wouter';
import { ofType, useLive } from '../data/live.ts';
import { nameOf, to, useParameter } from '../data/url.ts';
import { TextField } from '../form/fields.tsx';
import { Form } from '../form/form.tsx';
import { Action } from '../parts/actions.tsx';
import { ButtonLink, Empty, LoadedList, Section, View } from '../parts/basics.tsx';
import { Choice } from '../parts/fields.tsx';
import { ShowMore, useLimit } from '../parts/show-more.tsx';
import { linkToFile } from './files/link.ts';
import { Reader } from './files/reader.tsx';
import { Upload } from './files/upload.tsx';
import { isIndexChange, Search } from './map/search.tsx';

const SHOWN_AT_FIRST = 100;

export function Documents() {
  const [chosen, choose] = useParameter('project');
  const [path] = useParameter('path');
  const projects = useLive('projects.list', {}, ofType(/^project/)).value;
  const spaces = projects?.flatMap(({ path, isSpace }) => (isSpace ? path : [])) ?? [];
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
        projects && (
          <Empty icon={FileText} title="No spaces yet.">
            A space is a folder of documents, to search and to chat about.
          </Empty>
        )
      )}
      <Form
        id="new space"
        title="A new space"
        label="Add the space"
        done=""
        isMinor={Boolean(folder)}
        blank={{ name: '' }}
        submit={async ({ values, send }) => choose((await send('spaces.create', { name: values.name.trim() })).path)}
      >
        <TextField label="The name of a new space" name="name" required />
      </Form>
    </View>
  );
}

function Space({ folder }: { folder: string }) {
  const documents = useLive('spaces.documents', { folder }, isIndexChange);
  const rows = useLimit(folder, SHOWN_AT_FIRST);
  return (
    <>
      <Search folder={folder} label="Search the documents" />
      <Upload folder={folder}>
        <ButtonLink label="Chat about them" icon={MessageSquare} href={to('/chat', { project: folder })} />
      </Upload>
      <Section title="In this space">
        <LoadedList from={{ ...documents, value: documents.value?.slice(0, rows.limit) }} whenEmpty="Nothing yet.">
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
                run={(send) => send('spaces.remove', { folder, path })}
              >
                Delete
              </Action>
            </div>
          )}
        </LoadedList>
        <ShowMore {...rows} count={documents.value?.length ?? 0} />
      </Section>
    </>
  );
}
