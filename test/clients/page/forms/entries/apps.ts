import { stringify } from 'yaml';

async function install(box, name) {
  const fields = { what: { type: 'text', required: true }, amount: 'decimal', buyer: 'ref:person' };
  const models = { sale: { fields }, person: { fields: { name: 'text' } } };
  const manifest = stringify({ name, models, views: { list: { model: 'sale' } } });
  await box.json(['config', 'set', 'engine', 'demo']);
  const { id: app, repository } = await box.api.call('apps.install', { manifest });
  await box.api.call('rows.add', { app, model: 'person', values: { name: 'Ann' } });
  const sales = async () => (await box.api.call('rows.list', { app, model: 'sale' })).rows;
  return { app, repository, sales };
}

const ofRow = {
  typed: { What: 'Tea', Amount: '2.50', Buyer: 'Ann' },
  wrong: ['Amount', '2,5,0', /^This must be a number like/],
  button: 'Save the row',
  expected: [{ id: 1, what: 'Tea', amount: '2.50', buyer: 1 }],
};

export const FORMS = [
  [
    'views/apps/form.tsx',
    'a new row',
    async (box) => {
      const { sales } = await install(box, 'Stall');
      return {
        ...ofRow,
        address: '/apps/stall/list?row=new',
        title: 'New sale in Stall',
        operation: 'rows.add',
        stored: sales,
      };
    },
  ],
  [
    'views/apps/form.tsx',
    'a row',
    async (box) => {
      const { app, sales } = await install(box, 'Shop');
      await box.api.call('rows.add', { app, model: 'sale', values: { what: 'Water' } });
      return {
        ...ofRow,
        address: '/apps/shop/list?row=1',
        title: 'Sale 1 in Shop',
        other: { What: 'Coffee' },
        operation: 'rows.update',
        stored: sales,
      };
    },
  ],
  [
    'views/apps/request.tsx',
    'a change to an app',
    async (box) => {
      const { repository } = await install(box, 'Kiosk');
      const label = 'What should an agent change?';
      box.script('Add who paid', [{ say: 'Which name?' }]);
      return {
        address: '/apps/kiosk/app-settings',
        title: 'A change to Kiosk',
        typed: { [label]: 'Add who paid', Engine: 'demo' },
        wrong: [label, ' ', 'Fill this in.'],
        button: 'Change it',
        operation: 'apps.change',
        stored: async () => (await box.api.call('jobs.list', { folder: repository })).length,
        expected: 1,
      };
    },
  ],
  [
    'views/apps/request.tsx',
    'the description of a new app',
    async (box) => {
      const label = 'Describe an app. An agent writes its manifest, for you to read and install';
      box.script('My stamps', [{ say: '```yaml\nname: Stamps\n```' }]);
      return {
        address: '/apps',
        title: 'A new app',
        typed: { [label]: 'My stamps', Engine: 'demo' },
        wrong: [label, ' ', 'Fill this in.'],
        button: 'Design it',
        operation: 'apps.describe',
        stored: async () => (await box.query(`select from jobs where title like '%My stamps%'`)).length,
        expected: 1,
      };
    },
  ],
];
