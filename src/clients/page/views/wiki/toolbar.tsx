import type { ChainedCommands, Editor } from '@tiptap/react';
import { Bold, Code, Heading, Italic, Link, List, ListChecks, type LucideIcon, Quote, Table } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from '../../parts/basics.tsx';
import { FileButton } from '../../parts/file-button.tsx';

type Run = (chain: ChainedCommands) => ChainedCommands;

const TOOLS: [label: string, node: string, icon: LucideIcon, run: Run][] = [
  ['Bold', 'bold', Bold, (chain) => chain.toggleBold()],
  ['Italic', 'italic', Italic, (chain) => chain.toggleItalic()],
  ['Heading', 'heading', Heading, (chain) => chain.toggleHeading({ level: 2 })],
  ['List', 'bulletList', List, (chain) => chain.toggleBulletList()],
  ['Tasks', 'taskList', ListChecks, (chain) => chain.toggleTaskList()],
  ['Quote', 'blockquote', Quote, (chain) => chain.toggleBlockquote()],
  ['Code', 'codeBlock', Code, (chain) => chain.toggleCodeBlock()],
  ['Link', 'link', Link, askForLink],
  ['Table', 'table', Table, (chain) => chain.insertTable({ rows: 3, cols: 2 })],
];

const TABLE_TOOLS: [label: string, run: Run][] = [
  ['Add a row', (chain) => chain.addRowAfter()],
  ['Add a column', (chain) => chain.addColumnAfter()],
  ['Delete the row', (chain) => chain.deleteRow()],
  ['Delete the column', (chain) => chain.deleteColumn()],
];

function askForLink(chain: ChainedCommands): ChainedCommands {
  const href = prompt('Its address, or nothing to remove the link');
  if (href === null) return chain;
  return href ? chain.extendMarkRange('link').setLink({ href }) : chain.unsetLink();
}

interface Props {
  editor: Editor;
  addFiles(files: File[]): unknown;
  /** Shown under the tools, and so always in sight. */
  children: ReactNode;
}

export function Toolbar({ editor, addFiles, children }: Props) {
  const apply = (run: Run) => () => run(editor.chain().focus()).run();
  return (
    <div className="row toolbar">
      <div className="icons">
        {TOOLS.map(([label, node, Icon, run]) => (
          <Button
            key={label}
            aria-label={label}
            title={label}
            aria-pressed={editor.isActive(node)}
            onClick={apply(run)}
          >
            <Icon />
          </Button>
        ))}
        <FileButton label="Add a file" multiple take={addFiles} />
      </div>
      {editor.isActive('table') &&
        TABLE_TOOLS.map(([label, run]) => (
          <Button key={label} onClick={apply(run)}>
            {label}
          </Button>
        ))}
      {children}
    </div>
  );
}
