import axe from 'axe-core';
import { expect } from 'vitest';

/** On screen from top to bottom, with no bar over it. */
export async function expectInSight(locator) {
  const isInSight = (element) => {
    const { x, width, top, bottom } = element.getBoundingClientRect();
    return [top + 2, bottom - 2].every((y) => element.contains(document.elementFromPoint(x + width / 2, y)));
  };
  await expect.poll(() => locator.evaluate(isInSight)).toBe(true);
}

/** How much wider than its window the view is, and what it has against screen readers and contrast. */
export async function faultsOfLook(page) {
  await page.evaluate(axe.source);
  return page.evaluate(async () => ({
    overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
    violations: (await window.axe.run({ runOnly: ['wcag2a', 'wcag2aa'] })).violations.map(
      ({ id, nodes }) => `${id}: ${nodes[0].html}`,
    ),
  }));
}
