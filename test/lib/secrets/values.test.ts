import { expect, test } from 'vitest';
import { secretsOfEnvironment, secretsOfFile } from '../../../src/lib/secrets/values.ts';

const RANDOM = 'dummy0'.repeat(5);

test.for([
  ['DB_PASSWORD=swordfish', 'swordfish'],
  ['export API_TOKEN="two dummy words" # mine', 'two dummy words'],
  ['STRIPE_KEY=dummy70plumtree', 'dummy70plumtree'],
  ['CONN="Server=x;User Id=sa;Password=dummy08;"', 'dummy08'],
  ['URL=postgres://app:dummy%40pass@db/app', 'dummy@pass'],
  [`SENTRY_DSN=https://${RANDOM}@host/12`, RANDOM],
  [`AWS_SECRET_ACCESS_KEY=/Dummy/K7M${RANDOM}`, `/Dummy/K7M${RANDOM}`],
  ['{"clientSecret":"dummy15\\/date"}', 'dummy15/date'],
  [`api_keys:\n  - ${RANDOM}`, RANDOM],
  [`${RANDOM}\n`, RANDOM],
])('%j holds a secret', ([text, secret]) => {
  expect(secretsOfFile(text)).toContain(secret);
});

test("a webhook's address holds one", () => {
  expect(secretsOfEnvironment({ SLACK_WEBHOOK_URL: `https://hooks.example.com/services/T0/${RANDOM}` })).toContain(
    RANDOM,
  );
});

test.for([
  'DATABASE_URL=postgres://django:django@localhost/shop',
  'RABBITMQ_PASSWORD=rabbitmq',
  'MINIO_ROOT_USER=minioadmin\nMINIO_ROOT_PASSWORD=minioadmin',
  'ANTHROPIC_AUTH_TOKEN=ollama',
  'AUTH_MODE=session\nAUTH_URL=http://localhost:3000',
  'CACHE_KEY=products\nSORT_KEY=created_at\nCACHE_KEY_PREFIX=invoice',
  'PASSWORD_HASHER=argon2id\nTOKEN_EXPIRY=86400000\nMAX_THINKING_TOKENS=128000',
  'MODEL=claude-sonnet-4-5-20250929\nBUCKET=shop-assets-2024-eu1',
  'PRIVATE_KEY=./certs/dev.key\nPWD=/home/shop\nAPI_TOKEN=$OTHER_TOKEN',
  '{"key":"username"}',
])('%j holds none', (text) => {
  expect(secretsOfFile(text)).toEqual([]);
});
