import type { Output } from '../../../src/clients/shared/client.ts';
import { describeGlance } from '../../../src/clients/shared/phrases.ts';
import { isNear, isReached } from '../../../src/core/spend/cap-usage.ts';
import { addTarget, gap, join, type Line, type Style, span, spread, widthOf } from '../text/line.ts';

type Glance = Output<'crew.glance'>;

export interface Tab {
  name: string;
  key?: string;
  isShown: boolean;
  open(): void;
}

interface Header {
  scope: string;
  tabs: Tab[];
  /** Stands for the tabs that do not fit. */
  more: Tab;
  glance: Glance | undefined;
  isAway: boolean;
}

/** One line where there is room, and otherwise two. */
export function drawHeader({ scope, tabs, more, glance, isAway }: Header, width: number): Line[] {
  const name = [span(' muxcrew ', 'accent'), span(scope, 'strong')];
  const away = isAway ? [span(' reconnecting… ', 'urgent'), gap(1)] : [];
  const figures = glance ? [...drawGlance(glance), gap(1)] : [];
  const isOneLine = width >= 180;
  const room = width - 2 - widthOf(away) - (isOneLine ? widthOf([...name, ...figures]) + 3 : 0);
  const places = [gap(1), ...drawTabs(fitting(tabs, more, room))];
  if (isOneLine) return [spread([...name, gap(3), ...places], [...away, ...figures], width)];
  const top = widthOf(figures) < width ? spread(name, figures, width) : figures;
  return [top, spread(places, away, width)];
}

/** Where there is too little room, the last ones give way to `more`. The one that is shown always stays. */
function fitting(tabs: Tab[], more: Tab, room: number): Tab[] {
  const fits = (some: Tab[]) => widthOf(drawTabs(some)) <= room;
  if (fits(tabs)) return tabs;
  const fewer = tabs.map((_, count) => [...tabs.filter(({ isShown }, index) => isShown || index < count), more]);
  return fewer.findLast(fits) ?? tabs.filter(({ isShown }) => isShown);
}

export function drawTabs(tabs: Tab[]): Line {
  const drawn = tabs.map(({ name, key, isShown, open }) => {
    const text = isShown
      ? [span(` ${key ? `${key} ` : ''}${name} `, 'selected')]
      : [span(key ? ` ${key}` : '', 'accent'), span(` ${name} `)];
    return addTarget(text, { press: open });
  });
  return drawn.flat();
}

/** Tabs that are known by their names alone. */
export function drawNamedTabs<Name extends string>(names: readonly Name[], shown: Name, open: (name: Name) => unknown) {
  return drawTabs(names.map((name) => ({ name, isShown: name === shown, open: () => open(name) })));
}

function drawGlance(glance: Glance): Line {
  const { inbox, spend, queue } = describeGlance(glance);
  return join([
    glance.inbox > 0 ? span(` ${inbox} `, 'urgent') : span(inbox, 'faint'),
    span(spend, styleOfSpend(glance)),
    span(queue, glance.isPaused ? 'warn' : 'plain'),
  ]);
}

function styleOfSpend({ today, dailyCapUsd }: Glance): Style {
  if (dailyCapUsd === null) return 'plain';
  const standing = { name: '', limitUsd: dailyCapUsd, spentUsd: today.usd ?? 0 };
  if (isReached(standing)) return 'bad';
  return isNear(standing) ? 'warn' : 'plain';
}
