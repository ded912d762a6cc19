import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { addNote, listNotes } from '../../src/memory/notes/notes.ts';
import { flow } from '../run/support.ts';
import { startWeb } from '../support/browser.ts';
import {
  bash,
  enter,
  gate,
  installHooks,
  needs,
  openRig,
  say,
  tool,
  waitFor,
} from '../support/live.ts';
import { freePort } from '../support/port.ts';
import { openPage, post } from './page.ts';

needs('tmux', 'chromium');

test('the page or the terminal answers a request, and a stale answer gets nowhere', async () => {
  const secret = `ghp_${'a1B2'.repeat(9)}`;
  const options = (...labels) => labels.map((label) => ({ label, description: `About ${label}` }));
  const questions = [
    {
      question: 'Which colour?',
      header: 'Colour',
      multiSelect: true,
      options: options('Red', 'Green', 'Blue, dark'),
    },
    {
      question: 'Which size?',
      header: 'Size',
      multiSelect: false,
      options: options('Small', 'Large'),
    },
  ];
  const rig = await openRig({
    model: [
      tool('Bash', {
        command: `GITHUB_TOKEN=${secret} touch first`,
        description: 'Safe\u202eetad',
      }),
      bash('touch second'),
      bash('touch third'),
      tool('AskUserQuestion', { questions }),
      say('All done.'),
    ],
  });
  await installHooks(rig);
  const made = (name) => existsSync(join(rig.project, name));
  const { page, press, trouble } = await openPage(rig, (await startWeb(rig)).link);
  await page.getByText('No sessions are open').waitFor();
  const session = await rig.interactive();
  await session.submit('go');

  const request = page.locator('article:has(button:text-is("Allow")) pre');
  await expect
    .poll(() => request.allTextContents())
    .toEqual([`$ GITHUB_TOKEN=${secret} touch first\ndescription: Safe\\u{202e}etad`]);
  await expect.poll(() => page.title()).toBe('(1) belay');
  await session.waitForScreen('Do you want to');
  await press('Allow');
  await expect.poll(() => made('first')).toBe(true);

  await request.getByText('touch second').waitFor();
  const [stale] = (await rig.json(['queue'])).items;
  // This click was meant for the request before, and lands the moment that the next one's button
  // appears.
  await page.evaluate(() => {
    new MutationObserver((_, observer) => {
      if (!document.querySelector('pre[data-tool]')?.textContent.includes('third')) return;
      for (const button of document.querySelectorAll('article button')) button.click();
      observer.disconnect();
    }).observe(document.body, { childList: true, subtree: true });
  });
  await session.answerDialog('Enter');
  await request.getByText('touch third').waitFor();
  expect(made('second')).toBe(true);
  // The session's row learns of the new request from another hook than the card does.
  await expect.poll(() => page.getByText('touch second').count()).toBe(0);

  expect(await post(page, `/api/queue/${stale.id}/answer`, { kind: 'allow' })).toBe(409);
  await page.getByLabel('Reason, if you deny').fill('not that file');
  await press('Deny');
  await page.getByLabel('Red').check();
  expect([made('third'), rig.model.requests.at(-1).toolResults[0].text]).toEqual([
    false,
    expect.stringContaining('not that file'),
  ]);

  await page.getByLabel('Blue').check();
  await page.getByLabel('Your own answer').first().fill('matt');
  await page.getByLabel('Your own answer').last().fill('Huge');
  await page.reload();
  await press('Answer');
  await page.getByRole('article', { name: /^finished/ }).waitFor();
  expect(rig.model.requests.at(-1).toolResults[0].text).toMatch(
    /Red\W+, \W+Blue, dark\W+: matt.*Huge/s,
  );

  await page.keyboard.press('j');
  await page.getByRole('button', { name: 'Dismiss', disabled: false }).waitFor();
  await page.keyboard.press('d');
  await expect.poll(() => page.title()).toBe('belay');
  const { answers } = await rig.json(['queue', '--answered']);
  expect(answers.map(({ answer, by }) => `${answer} ${by}`)).toEqual([
    'allow page',
    'deny page',
    'reply page',
  ]);
  expect(trouble).toEqual([]);
});

test('markup in a transcript stays text; jump, messages, rules and usage work', async () => {
  const markup =
    '<img src=x onerror=alert(1)><script>alert(2)</script>[a](javascript:alert(3)) ![b](/icon.svg)';
  const rig = await openRig({
    model: [say(`walrus ${markup}`, { usage: { inputTokens: 50_000 } }), say('Heard you.')],
  });
  await installHooks(rig);
  const { page, press, trouble } = await openPage(rig, (await startWeb(rig)).link);
  const session = await rig.interactive();
  await session.submit(`Say ${markup}`);
  const staysText = async (region) => {
    await region.getByText(`walrus ${markup}`).waitFor();
    expect(await page.locator('main').locator('img, script, a:not([href^="#/"])').count()).toBe(0);
  };
  await staysText(page.getByRole('article'));
  const person = await rig.terminal(['tmux', 'new-session', 'echo elsewhere; cat'], {
    env: { TMUX: undefined },
  });
  await person.waitForScreen('elsewhere');
  await press('Jump to terminal');
  await person.waitForScreen('walrus');
  await page.getByText('Nothing needs you').waitFor();
  await page.getByRole('region', { name: 'Sessions' }).getByRole('link').click();
  await staysText(page.getByRole('list', { name: 'Conversation' }));

  await page.getByLabel('Send a message').fill('and now the tests');
  await page.getByRole('link', { name: 'Usage' }).click();
  await page.goBack();
  await page.getByLabel('Send a message').press('Enter');
  await page.getByText('Heard you.').waitFor();
  expect(rig.model.requests.at(-1).latest).toContain('and now the tests');

  enter(rig);
  addNote({ kind: 'learning', text: 'The build needs Node 20', author: 'agent', cwd: rig.project });
  await page.getByRole('link', { name: 'Memory' }).click();
  await page.getByLabel('A new rule').fill('never edit **/gen/**');
  await press('Add');
  await page.getByRole('listitem').getByText('never edit **/gen/**').waitFor();
  expect((await rig.belay(['rules', 'list'])).stdout).toContain('never edit **/gen/**');
  await press('Keep');
  await page.getByText('by an agent, kept').waitFor();
  await press('Remove', page.getByRole('region', { name: 'Learnings' }));
  await page.getByText('No learnings').waitFor();

  const inner = join(rig.project, 'inner');
  await rig.git('init', inner);
  await rig.belay(['rules', 'add', 'Be brief'], { cwd: inner });
  await page.reload();
  await page.getByLabel('Project', { exact: true }).selectOption(inner);
  for (const kind of ['rule', 'learning']) {
    await page.getByLabel(`A new ${kind}`).fill(`An inner ${kind}`);
    await page.keyboard.press('Enter');
    await page.getByRole('listitem').getByText(`An inner ${kind}`).waitFor();
  }
  expect(listNotes().filter(({ text }) => text.startsWith('An inner'))).toMatchObject([
    { project: inner },
    { project: inner, kept: true },
  ]);

  await page.getByLabel('Search past sessions').fill('walrus');
  await staysText(page.getByRole('list', { name: 'Results' }));
  await page
    .getByRole('link', { name: /walrus/ })
    .last()
    .click();
  await page.locator('.turn.hit mark').getByText('walrus').waitFor();

  await page.getByRole('link', { name: 'Usage' }).click();
  await press('7 days');
  const cost = (await rig.belay(['usage', '--since', '7d'])).stdout.match(/~?\$[\d.]+/)[0];
  expect(cost).toMatch(/^~\$0\.[1-9]/);
  for (const name of ['By day', 'By project', 'By model'])
    await page.getByRole('region', { name }).getByText(cost).last().waitFor();
  expect(trouble).toEqual([]);
});

test('a run shows its steps, log and diff, takes answers, and is cancelled', async () => {
  const pipeline = `import { pipeline } from 'belay';
    export default pipeline({}, async ({ agent, shell, ask }) => {
      await shell('write', ['sh', '-c', 'echo "<b>new</b>" > notes.txt']);
      const colour = await ask('review', 'Which colour?', ['red', 'blue']);
      await agent('build', { prompt: 'Colour it ' + colour });
    });`;
  const model = [bash('sh -c "touch painted"'), say('Painting.', { after: gate() })];
  const rig = await openRig({ files: { 'paint.ts': pipeline }, model, sandbox: false });
  const { page, press, trouble } = await openPage(rig, (await startWeb(rig)).link);
  expect((await rig.belay(['run', 'paint.ts'])).exitCode).toBe(3);

  await page.getByRole('region', { name: 'Runs' }).getByRole('link').click();
  const step = (name) =>
    page.locator('.step', { hasText: name }).getByRole('img').getAttribute('aria-label');
  expect([await step('write'), await step('review')]).toEqual(['done', 'parked']);
  // A step that only waits has worked for no time.
  expect(
    await page.locator('.step', { hasText: 'review' }).locator('.figure').first().innerText(),
  ).toMatch(/^(0s)?$/);
  await page.getByRole('link', { name: 'Changes' }).first().click();
  await page.locator('.line.added').getByText('<b>new</b>').waitFor();
  await page.getByLabel('blue').check();
  await press('Answer');
  await rig.model.waitForRequest('Colour it blue');
  await page.locator('pre[data-tool=Bash]').getByText('$ sh -c "touch painted"').waitFor();
  await press('Allow');
  const allowed = await rig.model.waitForRequest((request) => request.toolResults.length > 0);
  expect(allowed.toolResults).toMatchObject([{ isError: false }]);
  // The diff follows the work.
  await page.getByRole('region', { name: 'painted' }).waitFor();
  await page.getByRole('link', { name: /^Run r/ }).click();
  await press('Log');
  await page.locator('.log').getByText('build').first().waitFor();

  await press('Cancel run');
  await page.locator('main header').getByText('cancelled').last().waitFor();
  expect((await rig.json(['runs'])).runs[0].status).toBe('cancelled');
  expect(trouble).toEqual([]);
});

test("the link works once; the page notices its server's end, and trusts no other", {
  tags: 'long',
}, async () => {
  const rig = await openRig();
  const { server, link, origin } = await startWeb(rig, '--port', String(await freePort()));
  const { browser, page } = await openPage(rig, link);
  expect([page.url(), await page.context().cookies()]).toEqual([`${origin}/`, []]);
  await page.clock.install();
  await page.reload();
  await page.getByText('Nothing needs you').waitFor();

  // A server that says nothing, like one behind a dead tunnel, counts as lost until it speaks
  // again.
  server.kill('SIGSTOP');
  await expect
    .poll(() => page.clock.fastForward(16_000).then(() => page.title()))
    .toBe('(offline) belay');
  server.kill('SIGCONT');
  await expect.poll(() => page.title()).toBe('belay');

  const stranger = await browser.newPage();
  await stranger.goto(link);
  await stranger.getByText('needs a new link').waitFor();

  const port = new URL(link).port;
  if (process.platform === 'linux') {
    const hex = Number(port).toString(16).toUpperCase().padStart(4, '0');
    const sockets = ['/proc/net/tcp', '/proc/net/tcp6']
      .filter(existsSync)
      .map((path) => readFileSync(path, 'utf8'));
    expect(
      sockets.join('').match(new RegExp(`\\w+(?=:${hex} \\S+ 0A)`, 'g')),
      'listens on 127.0.0.1 alone',
    ).toEqual(['0100007F']);
  }
  expect(await rig.belay(['web', '--port', port])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('another --port'),
  });
  server.kill('SIGTERM');
  expect((await server).exitCode).toBe(0);
  await page.getByRole('alert').getByText('Connection lost').waitFor();
  await expect.poll(() => page.title()).toBe('(offline) belay');

  const tokens = [];
  const other = createServer((request, response) => {
    tokens.push(request.headers.authorization);
    response.end('{}');
  }).listen(port, '127.0.0.1');
  await expect.poll(() => tokens.length).toBeGreaterThan(1);
  other.close().closeAllConnections();
  expect(tokens.filter(Boolean)).toEqual([]);

  const again = await rig.terminal(['belay', 'web']);
  await expect.poll(() => page.title()).toBe('belay');
  await again.press('Enter');
  const links = (await again.waitForScreen(/#code=[\s\S]*#code=/)).match(/http\S+/g);
  await stranger.getByLabel('Code').fill(links.at(-1));
  await stranger.keyboard.press('Enter');
  await stranger.getByText('Nothing needs you').waitFor();
});

test('a page that a session’s own tool call started cannot answer for it', {
  tags: 'long',
}, async () => {
  const rig = await openRig({
    settings: { permissions: { allow: ['Bash(./serve)'] } },
    config: { answers: { hold: 'always' } },
    files: { serve: '#!/bin/sh\nexec belay web > link.txt\n' },
    model: [bash('./serve', { background: true }), bash('touch approved')],
  });
  await installHooks(rig);
  await (await rig.interactive()).submit('go');
  const file = join(rig.project, 'link.txt');
  const { page } = await openPage(
    rig,
    await waitFor(() => existsSync(file) && readFileSync(file, 'utf8').trim()),
  );
  const held = () =>
    waitFor(async () => (await rig.json(['queue'])).items.find((item) => item.answerable));
  const { id } = await held();

  await page.getByRole('article').getByText('touch approved').waitFor();
  expect([
    await page.getByText('Read-only').count(),
    await page.getByText('Allow', { exact: true }).count(),
  ]).toEqual([1, 0]);
  expect(await post(page, `/api/queue/${id}/answer`, { kind: 'allow' })).toBe(409);
  expect([(await held()).id, existsSync(join(rig.project, 'approved'))]).toEqual([id, false]);
});

test('an edit is a diff that outlasts a restart; a message is queued; a killed session resumes', {
  tags: 'long',
}, async () => {
  const thinking = gate();
  const rig = await openRig({ files: { 'a.js': 'keep();\nlet a = 1;\n' } });
  const file_path = join(rig.project, 'a.js');
  rig.model.play([
    tool('Read', { file_path }),
    tool('Write', { file_path, content: 'keep();\nlet a = 2;\n' }),
    say('## Report\n\n- first\n- second\n\nShall I push it?'),
    say('Thinking.', { after: thinking }),
    say('Never said.', { after: gate() }),
    tool('mcp__belay__submit', { result: 'Went **on**.' }),
  ]);
  await installHooks(rig);
  const { server, link } = await startWeb(rig, '--port', String(await freePort()));
  const { page, press, trouble } = await openPage(rig, link);
  const session = await rig.interactive();
  await session.submit('go');

  const shown = (kind) => page.locator(`.line.${kind}`).allTextContents();
  await expect.poll(() => shown('added')).toEqual(['let a = 2;']);
  expect([await shown('same'), await shown('removed')]).toEqual([['keep();'], ['let a = 1;']]);
  server.kill('SIGKILL');
  await page.getByText('Connection lost').waitFor();
  await startWeb(rig);
  await page.getByText('Connection lost').waitFor({ state: 'detached' });
  await page.getByLabel('Reason, if you deny').fill('it must stay 1');
  // Enter in the box presses the form's one submit button.
  await expect.poll(() => page.locator('.answers [type=submit]').allInnerTexts()).toEqual(['Deny']);
  await press('Deny');

  const asking = page.getByRole('article', { name: /^asking/ });
  await expect
    .poll(() => asking.locator('h4, li').allTextContents())
    .toEqual(['Report', 'first', 'second']);
  await asking.getByRole('link', { name: 'Reply' }).click();
  await page
    .getByRole('list', { name: 'Conversation' })
    .getByText('it must stay 1')
    .first()
    .waitFor();
  const box = page.getByLabel('Send a message');
  await box.fill('think first');
  await box.press('Enter');
  await rig.model.waitForRequest('think first');
  await expect.poll(() => box.inputValue()).toBe('');
  await page.keyboard.type('then push');
  await page.keyboard.press('Enter');
  await page.locator('.queued').getByText('then push').waitFor();
  thinking.open();
  const read = await rig.model.waitForRequest('then push');
  expect(read.latest).not.toMatch(/another|relayed/i);

  process.kill((await rig.json(['status'])).sessions[0].pid, 'SIGKILL');
  await page
    .getByRole('article', { name: /^failure/ })
    .getByText('claude --resume')
    .waitFor();
  await box.fill('carry on');
  await box.press('Enter');
  expect((await rig.model.waitForRequest('carry on')).text).toContain('think first');
  await page.getByRole('link', { name: 'Runs' }).click();
  await page.getByRole('link', { name: /carry on/ }).click();
  await page.locator('.prose strong').getByText('on').waitFor();
  expect(trouble).toEqual([]);
});

test('no click lands on a card that has moved, and the focus goes to the next card', {
  tags: 'long',
}, async () => {
  const rig = await openRig({ sandbox: false });
  const asks = flow(rig, "await ask('ok', 'Go on?', ['yes', 'no']);");
  rig.write({ '../tasks.txt': 'one\ntwo\nthree\n' });
  await rig.belay(['run', asks, '--tasks', '../tasks.txt']);
  const { page, press } = await openPage(rig, (await startWeb(rig)).link);
  const cards = page.getByRole('article');
  await expect.poll(() => page.getByLabel('yes').count()).toBe(3);
  for (const choice of await page.getByLabel('yes').all()) await choice.check();
  await cards.nth(1).getByRole('button', { name: 'Answer', disabled: false }).waitFor();
  const clicked = page.evaluate(
    () =>
      new Promise((resolve) =>
        new MutationObserver((_, observer) => {
          if (document.querySelectorAll('article').length !== 2) return;
          document.querySelector('article button').click();
          resolve(observer.disconnect());
        }).observe(document.body, { childList: true, subtree: true }),
      ),
  );
  await rig.belay(['answer', (await rig.json(['queue'])).items[0].id, 'no']);
  await clicked;
  await cards.first().getByRole('button', { name: 'Answer', disabled: false }).waitFor();
  expect((await rig.json(['queue', '--answered'])).answers).toMatchObject([{ by: 'terminal' }]);

  await cards.first().getByLabel('Your own answer').press('Enter');
  await expect.poll(() => cards.count()).toBe(1);
  expect(await page.evaluate(() => document.activeElement.tagName)).toBe('ARTICLE');
  await press('Answer');
  await page.getByRole('link', { name: /three/ }).waitFor();
});

test('a plan is shown as Markdown, and a session that is killed at work resumes by one button', {
  tags: 'long',
}, async () => {
  const planned = gate();
  const rig = await openRig({
    model: [
      tool('ExitPlanMode', {}, { after: planned }),
      say('Never said.', { after: gate() }),
      tool('mcp__belay__submit', { result: 'Went on.' }),
    ],
  });
  await installHooks(rig);
  const { page, press } = await openPage(rig, (await startWeb(rig)).link);
  const session = await rig.interactive({ args: ['--permission-mode', 'plan'] });
  await session.submit('go');
  const [file] = JSON.stringify(await rig.model.waitForRequest('go')).match(
    /\/[\w./-]+\/plans\/[\w-]+\.md/,
  );
  rig.write({ [file]: '# The plan\n\n1. Read [this](https://docs.example/a)\n2. Write' });
  planned.open();
  await expect
    .poll(() => page.locator('.prose :is(h4, li)').allTextContents())
    .toEqual(['The plan', 'Read this (docs.example)', 'Write']);
  await press('Allow');
  await rig.model.waitForRequest((request) => request.toolResults.length > 0);
  // Claude Code writes its transcript a little after it has acted.
  await expect
    .poll(() => readFileSync(rig.transcript(session.sessionId), 'utf8'))
    .toContain('"tool_result"');
  process.kill((await rig.json(['status'])).sessions[0].pid, 'SIGKILL');
  await press('Resume as a run');
  expect((await rig.model.waitForRequest('where you were cut off')).text).toContain('The plan');
  await page.getByRole('article', { name: /^failure/ }).waitFor({ state: 'detached' });
});
