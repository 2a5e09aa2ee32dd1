// The samples were saved by LibreOffice. qpdf and msoffcrypto-tool locked two of them, and Pillow drew the scan.

import { readFileSync } from 'node:fs';
import { unzipSync, zipSync } from 'fflate';
import { writeXlsx } from 'hucre';
import { expect, test } from 'vitest';
import { extract } from '../../../src/knowledge/documents/extract.ts';

const sample = (name) => readFileSync(new URL(`samples/${name}`, import.meta.url));
const read = (name, bytes = sample(name)) => extract(name, Buffer.from(bytes));

test('a PDF is read by page, and a Word file with its tables', async () => {
  const pages = await read('lease.pdf');
  expect(pages.map(({ place }) => place)).toEqual(['page 1', 'page 2']);
  expect(pages[1].text).toContain('one cat & no dogs. Café');
  expect((await read('lease.docx'))[0].text).toMatch(/rent is due[\s\S]*one cat & no dogs. Café[\s\S]*Deposit\n1,800/);
});

test('slides come in the order of the presentation, with their notes', async () => {
  expect(await read('deck.pptx')).toEqual([
    { place: 'slide 1', text: 'Roadmap\nShip the kiosk in spring' },
    { place: 'slide 2', text: 'Risks\nSupply of R&D <sensors> is uncertain\nMention the warehouse' },
  ]);
  const parts = unzipSync(sample('deck.pptx'));
  parts['ppt/presentation.xml'] = Buffer.from(
    Buffer.from(parts['ppt/presentation.xml'])
      .toString()
      .replace(/(<p:sldId [^>]*>)(<p:sldId [^>]*>)/, '$2$1'),
  );
  expect((await read('moved.pptx', zipSync(parts)))[0].text).toMatch(/^Risks/);
});

test.each(['xlsx', 'xlsm', 'xls', 'ods'])(
  'a sheet of %s keeps its rows, and shows the values of its formulas',
  async (format) => {
    expect((await read(`costs.${format}`))[1]).toEqual({
      place: 'sheet May',
      header: 'Item | Cost | Bought',
      text: 'Item | Cost | Bought\n\nTelescope | 120.5 | 2026-05-03',
    });
  },
);

test('a web page or a plain table that was exported as .xls is read as a table', async () => {
  const page = '<html><table><tr><th>Item</th><th>Cost</th></tr><tr><td>Tea &amp; cake</td><td>2.5</td></tr></table>';
  expect((await read('a.xls', Buffer.from(page)))[0].text).toBe('Item | Cost\nTea & cake | 2.5');
  expect((await read('a.xls', Buffer.from('\uFEFFItem\tCost\r\nTea\t2\r\n')))[0].header).toBe('Item\tCost');
});

test('numbers are read as their sheet shows them', async () => {
  const cells = new Map([['0,0', { value: 0.256, style: { numFmt: '0.0%' } }]]);
  const bytes = await writeXlsx({ sheets: [{ name: 'A', rows: [[0.256, 0.1 + 0.2]], cells }] });
  expect((await read('a.xlsx', Buffer.from(bytes)))[0].text).toBe('25.6% | 0.3');
});

test.each(['md', 'txt', 'csv', 'json', 'LOG'])('%s as Windows saves it reads like a clean one', async (format) => {
  expect(await read(`a.${format}`, Buffer.from('\uFEFFa,b\r\nc,d\r\n'))).toEqual(
    await read(`a.${format}`, Buffer.from('a,b\nc,d\n')),
  );
});

test.each([
  ['old.doc', 'costs.xls', 'old.doc is in the old .doc format'],
  ['old.ppt', 'costs.xls', 'Save it as .pptx'],
  ['locked.pdf', 'locked.pdf', 'locked.pdf is encrypted'],
  ['locked.xlsx', 'locked.xlsx', 'locked.xlsx is encrypted'],
  ['locked.docx', 'locked.xlsx', 'locked.docx is encrypted'],
  ['scan.pdf', 'scan.pdf', 'scan.pdf has no text'],
  ['wrong.docx', 'lease.pdf', 'wrong.docx is damaged'],
  ['wrong.pptx', 'lease.docx', 'wrong.pptx is damaged'],
  ['wrong.xls', 'lease.pdf', 'wrong.xls is not UTF-8'],
  ['wrong.txt', 'lease.pdf', 'wrong.txt is not UTF-8'],
  ['a.exe', 'lease.pdf', 'a.exe is of no type'],
])('%s is refused by name, with the reason', async (name, content, message) => {
  await expect(read(name, sample(content))).rejects.toThrow(message);
});

test('an archive that says it unpacks past the limit is refused unopened', async () => {
  const bomb = Buffer.from(zipSync({ 'word/document.xml': Buffer.from('x') }));
  bomb.writeUInt32LE(300_000_000, bomb.indexOf('PK\x01\x02') + 24);
  await expect(read('bomb.docx', bomb)).rejects.toThrow('bomb.docx unpacks to over the limit');
});

const TABLE = 'Item;Cost;Bought\nTelescope;120,5;2026-05-03\n"Tent; large";80;\n';

test.for([
  ['sep=;\n', TABLE, 1],
  ['Costs, by month\n', TABLE, 1],
  ['sep=;\r\nCosts;;\r\n;;\r\n', TABLE, 3],
  ['Exported;2026-05-04\n\n', TABLE, 2],
  ['', ',a,b\n0,1,2\n1,3,4\n', undefined],
  ['', 'Name\nTelescope\nTent\n', undefined],
])('a CSV that starts with %j reads like a clean one, and keeps its line numbers', async ([above, table, skipped]) => {
  expect(await read('a.csv', Buffer.from(above + table))).toEqual([
    { text: table, header: table.split('\n')[0], skipped },
  ]);
});
