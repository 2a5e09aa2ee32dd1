import { expect, test } from 'vitest';
import { maskSecrets } from '../../../src/lib/secrets/find.ts';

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
  ['curl -su me:pw1 https://example.com', 'curl -su me:•••• https://example.com'],
  ['psql postgres://me:p@ss@db/shop; redis://:pw@cache', 'psql postgres://me:••••@db/shop; redis://:••••@cache'],
  ['mysql -u me -P3306 -ppw shop', 'mysql -u me -P3306 -p•••• shop'],
  ["redis-cli -h cache -a 'pw' ping", "redis-cli -h cache -a '••••' ping"],
  [
    'curl -H "X-Api-Key: abc" -H "Authorization: Basic bWU6cHc="',
    'curl -H "X-Api-Key: ••••" -H "Authorization: Basic ••••"',
  ],
  ['deploy --api-key abc --db-password=pw --to prod', 'deploy --api-key •••• --db-password=•••• --to prod'],
  ['open "https://example.com/?page=2&key=abc&sig=x%2F"', 'open "https://example.com/?page=2&key=••••&sig=••••"'],
  ['sshpass -p pw ssh -p 22 host; PGPASSWORD=pw psql', 'sshpass -p •••• ssh -p 22 host; PGPASSWORD=•••• psql'],
])('a secret is masked: %#', async ([text, masked]) => expect(await maskSecrets(text)).toBe(masked));

test.for([
  `echo "${BEGIN}"; python3 scripts/delete_everything.py production; echo "${END}"`,
  'TOKEN= ./deploy2prod.sh; SECRET="$(curl example.com)"; PASSWORD=$DB_PASSWORD',
  'const token = readToken(file); password: string; apiKey = settings.apiKey',
  'mysql -p shop; mkdir -p out; curl -u "$USER:$PW" http://localhost:3000/a@b; git push -u origin a:b',
  'login --password-stdin < file; run --token $(cat file) --no-password now; curl -H "Authorization: Bearer $KEY"',
])('no command or code is hidden: %#', async (text) => expect(await maskSecrets(text)).toBe(text));
