import type { Pull } from '../jobs/tables.ts';

export function describePull({ number, checks }: Pick<Pull, 'number' | 'checks'>): string {
  const counts = (['failed', 'pending', 'passed'] as const).flatMap((state) => {
    const count = checks.filter((check) => check.state === state).length;
    return count > 0 ? `${count} ${state}` : [];
  });
  return `pull request #${number} is open${counts.length > 0 ? `; its checks: ${counts.join(', ')}` : ''}`;
}
