/** Cheapest first. */
export const TIERS = ['easy', 'medium', 'complex'] as const;
export type Tier = (typeof TIERS)[number];
export type TierModels = Partial<Record<Tier, string>>;

export const TIER_CHOICES = [...TIERS, 'auto'] as const;
export type TierChoice = (typeof TIER_CHOICES)[number];

/** The families that fit each tier. An earlier one is preferred. */
const FAMILIES: Record<Tier, RegExp[]> = {
  easy: [/haiku/, /-luna$/, /flash-lite/, /gpt.*-mini$/],
  medium: [/sonnet/, /-sol$/, /gemini.*-flash(-preview)?$/],
  complex: [/opus/, /-astra$/, /gemini.*-pro/],
};

/** Variants at another price, or for other work. */
const VARIANT = /[-:](fast|ultrafast|flex|free|image|tts|live)\b/;

/**
 * The newest model of each tier's family, all from one provider: that of `usual` if it has a model for every tier.
 * Where names say nothing, `byPrice` gives the cheapest, the middle and the dearest.
 */
export function pickTiers(models: string[], byPrice: string[], usual: string | undefined): TierModels {
  const [only] = models;
  if (only && models.length === 1) return { easy: only, medium: only, complex: only };
  const providers = new Set([...(usual ? [usual] : []), ...models].map(providerOf));
  const picks = [...providers].map((provider) => {
    const own = (list: string[]) => list.filter((model) => providerOf(model) === provider && !VARIANT.test(model));
    const named = byFamily(own(models));
    return size(named) === TIERS.length ? named : { ...spread(own(byPrice)), ...named };
  });
  return picks.reduce((best, pick) => (size(pick) > size(best) ? pick : best), {});
}

const size = (pick: TierModels) => Object.keys(pick).length;
const providerOf = (model: string) => (model.includes('/') ? model.split('/', 1)[0] : '');

function byFamily(models: string[]): TierModels {
  const newestFirst = models.toSorted((a, b) => versionOf(b) - versionOf(a) || a.length - b.length);
  const found = TIERS.map((tier) => [
    tier,
    FAMILIES[tier].flatMap((family) => newestFirst.filter((model) => family.test(model)))[0],
  ]);
  return Object.fromEntries(found.filter(([, model]) => model));
}

function spread(cheapestFirst: string[]): TierModels {
  if (cheapestFirst.length === 0) return {};
  return {
    easy: cheapestFirst[0],
    medium: cheapestFirst[Math.floor(cheapestFirst.length / 2)],
    complex: cheapestFirst.at(-1),
  };
}

function versionOf(model: string): number {
  const [, major = 0, minor = 0] = /-(\d{1,2})(?:[.-](\d{1,2}))?(?!\d)/.exec(model) ?? [];
  return Number(major) * 100 + Number(minor);
}
