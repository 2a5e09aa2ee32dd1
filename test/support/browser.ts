import { chromium } from 'playwright-core';
import which from 'which';

export const SIZES = {
  phone: { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true },
  desktop: { viewport: { width: 1440, height: 900 } },
};

/** The system's Chromium, which is kept from calling home. */
export function launchBrowser(box) {
  const executablePath =
    process.env.CHROMIUM ?? which.sync('chromium', { nothrow: true }) ?? which.sync('chromium-browser');
  const { HOME, TMPDIR } = box.env;
  return chromium.launch({
    executablePath,
    env: { PATH: process.env.PATH, HOME, TMPDIR },
    args: ['--disable-gpu', '--disable-quic', '--disable-sync'],
  });
}

/** A new device, paired by the link of a QR code. `faults` has every script error and all that the page's policy has blocked. */
export async function openPage(browser, box, options) {
  const page = await (await browser.newContext(options)).newPage();
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => /Content Security Policy/i.test(message.text()) && faults.push(message.text()));
  page.on('dialog', (dialog) => (dialog.type() === 'confirm' ? dialog.accept() : faults.push(dialog.message())));
  const { link } = await box.api.call('devices.offer', { purpose: 'phone' });
  await page.goto(link);
  await page.getByRole('heading', { name: 'Check-in' }).waitFor();
  return { page, faults, link, visit: (path) => page.goto(new URL(path, link).href) };
}
