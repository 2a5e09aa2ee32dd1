import { expect, test } from 'vitest';
import { maskSecrets } from '../../src/text/secrets.ts';

const [BEGIN, END] = ['BEGIN', 'END'].map((word) => `-----${word} RSA PRIVATE KEY-----`);
const LINE = 'Qm9keS9r'.repeat(8);

test.for([
  [
    `-${BEGIN}\n-Proc-Type: 4,ENCRYPTED\n-${LINE}\n-${LINE.slice(0, 14)}==\n-${END}`,
    `-${BEGIN}\n-Proc-Type: 4,ENCRYPTED\n-••••\n-••••\n-${END}`,
  ],
  ['PASSWORD=Xk9!mQ2@vL7#pR4 run', 'PASSWORD=•••• run'],
  ['password: "Xk9$mQ2!vL7#pR4"', 'password: "••••"'],
  ['DB_PASSWORD=correcthorsebattery SECRET_KEY=9f8e7d6c5b4a', 'DB_PASSWORD=•••• SECRET_KEY=••••'],
])('a secret is masked: %#', async ([text, masked]) => expect(await maskSecrets(text)).toBe(masked));

test.for([
  `echo "${BEGIN}"; python3 scripts/delete_everything.py production; echo "${END}"`,
  'TOKEN= ./deploy2prod.sh; SECRET="$(curl example.com)"; PASSWORD=$DB_PASSWORD',
  'const token = readToken(file); password: string; apiKey = settings.apiKey',
])('no command or code is hidden: %#', async (text) => expect(await maskSecrets(text)).toBe(text));
