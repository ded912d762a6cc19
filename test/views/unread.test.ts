// What a killed session never read. No hook runs after SIGKILL, so each view must look for itself.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sessionOf } from '../guard/background.ts';
import { startWeb } from '../support/browser.ts';
import { gate, installHooks, needs, openRig, say, tool, waitFor } from '../support/live.ts';
import { openPage } from './page.ts';

needs('tmux', 'chromium');

test('the board and the page show it, and it leaves once it is sent again', async () => {
  const rig = await openRig({
    model: [say('Never.', { after: gate() }), tool('mcp__belay__submit', { result: 'Tabs.' })],
  });
  await installHooks(rig);
  const { sessionId } = rig.headless('work');
  await rig.model.waitForRequest('work');
  const { pid } = await waitFor(() => sessionOf(rig, sessionId));
  await rig.json(['send', sessionId, 'use tabs']);
  // Once the folder is there, a report that is added to it changes no other.
  mkdirSync(join(rig.belayHome, 'faults'), { recursive: true });
  const board = await rig.terminal(['belay'], { columns: 120, rows: 24 });
  await board.waitForScreen('No sessions are open');
  const { page, trouble } = await openPage(rig, (await startWeb(rig)).link);

  process.kill(pid, 'SIGKILL');
  const shown = await board.waitForScreen(
    /✗ failure +project .*unread: "use tabs".*d dismiss +s send/s,
  );
  expect(shown).not.toContain('r restore');
  const card = page.getByRole('article', { name: 'failure: project' });
  await card.getByText('1 message unread: "use tabs"').waitFor();
  expect(await card.getByRole('button').allTextContents()).toEqual(['Dismiss']);
  await card.getByRole('link', { name: 'Write again' }).click();
  await page.getByLabel('Send a message, to resume it as a run').fill('use tabs');
  await page.keyboard.press('Enter');
  await rig.model.waitForRequest('use tabs');
  await card.waitFor({ state: 'detached' });
  expect(trouble).toEqual([]);
});
