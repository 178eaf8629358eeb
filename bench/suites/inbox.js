// The inbox page in Chromium: a queue of 1,000 beside one of 40, and a diff of 10,000 lines.
import { execFileSync } from 'node:child_process';
import { createGate, definePolicy, memoryWorkspace, sha256 } from 'countersign';
import { serveInbox } from 'countersign/node';
import { chromium } from 'playwright-core';
import { duration, report } from '../measure.js';

/** A browser calls a task long from here on, because a person starts to notice it. */
const LONG_TASK_MS = 50;
const median = (samples) => samples.toSorted((a, b) => a - b)[samples.length >> 1];
const lines = (word) => Array.from({ length: 5000 }, (_, n) => `line ${n} is ${word}\n`).join('');

const executablePath = process.env.CHROMIUM ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim();
const browser = await chromium.launch({ executablePath, args: ['--disable-background-networking'] });

/** Opens an inbox whose first request is the long diff. */
async function openQueue(length) {
  const gate = createGate({
    policy: definePolicy({ root: '/project' }),
    workspace: memoryWorkspace({ 'a.txt': lines('old') }),
  });
  const chats = ['Support', 'Upgrades', 'Catalogue'].map((name) => gate.conversation({ mode: 'work', name }));
  await chats[0].propose({
    kind: 'edit',
    changes: [{ path: 'a.txt', base: sha256(lines('old')), content: lines('new') }],
  });
  for (let order = 1; order < length; order++)
    await chats[order % 3].propose({ kind: 'tool', name: 'refund', input: { order } });
  const server = await serveInbox(gate);
  const page = await browser.newPage();
  await page.goto(server.link('reviewer'));
  await page.getByRole('article').waitFor();
  return { page, close: () => Promise.all([page.close(), server.close()]) };
}

/** In the page: how long each of 40 steps holds it, layout included, in milliseconds. */
async function timeSteps(inbox, what) {
  const [rows, search] = ['.rows', '[type=search]'].map((selector) => inbox.querySelector(selector));
  const steps = {
    next: (n) => inbox.dispatchEvent(new KeyboardEvent('keydown', { key: n % 20 < 10 || n % 20 === 19 ? 'j' : 'k' })),
    search: (n) => Object.assign(search, { value: n % 2 ? '' : 'support' }).dispatchEvent(new Event('input')),
    scroll: (n) => Object.assign(rows, { scrollTop: (n % 4) * 400 }).dispatchEvent(new Event('scroll')),
  };
  const samples = [];
  for (let n = 0; n < 40; n++) {
    await new Promise(requestAnimationFrame);
    const start = performance.now();
    steps[what](n);
    inbox.getBoundingClientRect();
    samples.push(performance.now() - start);
  }
  return samples;
}

/** In the page: the time between frames while the diff is unfolded and then scrolled to its end. */
async function timeFrames(inbox) {
  const scroller = inbox.querySelector('.scroller');
  const gaps = [];
  const frame = async () => {
    const start = performance.now();
    await new Promise(requestAnimationFrame);
    gaps.push(performance.now() - start);
  };
  inbox.querySelector('.cs-more').open = true;
  do await frame();
  while (inbox.querySelector('.cs-hunk > :empty') || !inbox.querySelector('.cs-more .cs-hunk'));
  if (inbox.querySelectorAll('.cs-line').length !== 10_000) throw new Error('The diff is not whole.');
  const unfolding = gaps.splice(0);
  for (let top = 0; top < scroller.scrollHeight; top += 600) {
    scroller.scrollTop = top;
    await frame();
  }
  return { unfolding, scrolling: gaps };
}

function limitRow(what, ms, limit) {
  const target = `≤ ${limit} ms: ${ms <= limit ? 'met' : '**missed**'}`;
  console.log(`| ${what} | ${duration(ms * 1e6)} | | | | ${target} |`);
}

const [long, short] = [await openQueue(1000), await openQueue(40)];
for (const [what, gaps] of Object.entries(await long.page.locator('.inbox').evaluate(timeFrames))) {
  const slow = gaps.toSorted((a, b) => a - b)[Math.floor(gaps.length * 0.95)];
  limitRow(`A frame while ${what} a diff of 10,000 lines, 95th percentile`, slow, LONG_TASK_MS);
}
const STEPS = {
  next: 'Opening the next request',
  search: 'A letter in the search field',
  scroll: 'Scrolling the list',
};
for (const [step, what] of Object.entries(STEPS)) {
  const times = [];
  for (const { page } of [long, short])
    times.push(median(await page.locator('.inbox').evaluate(timeSteps, step)) * 1e6);
  report(`${what}, 1,000 waiting`, times[0], '40 waiting', times[1], { within: 3 });
}
await Promise.all([long.close(), short.close()]);
await browser.close();
