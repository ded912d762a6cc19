import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readKeptName, readSightings } from '../../src/watch/records.ts';
import { startWeb } from '../support/browser.ts';
import { enter, needs, openCodexRig, say, tool } from '../support/live.ts';
import { DIALOG, openAndTrust } from '../watch/codex.ts';
import { openPage } from './page.ts';

needs('tmux', 'chromium');

const SOON = { interval: 200 };

test("Codex's patch reads as a diff for each file, and its session keeps its name", async () => {
  const rig = await openCodexRig({ claude: false });
  // Codex asks before it writes in .git.
  const at = (name) => join(rig.project, '.git', name);
  const before = {
    'a.js': 'keep();\nlet a = 1;\n',
    'b, c': 'old\n',
    d: 'gone\n',
    e: 'was\n',
    f: 'lost\n',
  };
  for (const [name, text] of Object.entries(before)) rig.write({ [`.git/${name}`]: text });
  const patch = [
    '*** Begin Patch',
    `*** Update File: ${at('a.js')}\n@@\n-let a = 1;\n+let a = 2;`,
    `*** Add File: ${at('b, c')}\n+new`,
    `*** Delete File: ${at('d')}`,
    `*** Update File: ${at('e')}\n*** Move to: ${at('f')}\n@@\n-was\n+is`,
    '*** End Patch\n',
  ].join('\n');
  rig.model.play([tool('apply_patch', patch), say('Patched.')]);
  await rig.belay(['install']);
  // As `belay new --name` starts it.
  const session = await openAndTrust(rig, { env: { BELAY_SESSION_NAME: 'okapi' } });
  await session.submit('Patch them');
  // Its start has kept the name, with no listing so far.
  await session.waitForScreen(DIALOG);
  enter(rig);
  const [{ sessionId }] = readSightings();
  expect(readKeptName(sessionId)).toBe('okapi');
  const first = async () => (await rig.json(['queue'])).items[0];
  await expect.poll(first, SOON).toMatchObject({ answerable: true });

  const { id } = await first();
  const { request } = await rig.json(['answer', id]);
  const files = [
    `file_path: ${at('a.js')}\n@@ -1,2 +1,2 @@\n keep();\n-let a = 1;\n+let a = 2;`,
    `file_path: ${at('b, c')}\n@@ -1,1 +1,1 @@\n-old\n+new`,
    `file_path: ${at('d')}\ndeletes: the whole file\n@@ -1,1 +0,0 @@\n-gone`,
    `file_path: ${at('e')}\nmoves_to: ${at('f')}\nreplaces: the file that is there\n` +
      '@@ -1 +1 @@\n-was\n+is',
  ];
  expect(request.text).toContain(files.join('\n\n'));

  const { page, press, trouble } = await openPage(rig, (await startWeb(rig)).link);
  const shown = (selector) => page.locator(selector).allTextContents();
  await expect.poll(() => shown('.line.added')).toEqual(['let a = 2;', 'new', 'is']);
  expect(await shown('.line.removed')).toEqual(['let a = 1;', 'old', 'gone', 'was']);
  expect(await shown('.edit > pre')).toEqual(files.map((text) => text.split('\n@@')[0]));
  await press('Allow');
  await session.waitForScreen('Patched.');
  expect([readFileSync(at('f'), 'utf8'), existsSync(at('d'))]).toEqual(['is\n', false]);
  expect(trouble).toEqual([]);

  session.kill();
  await session.exited();
  const named = async () => (await rig.json(['explain', 'okapi'])).session;
  await expect.poll(named, SOON).toMatchObject({ id: sessionId, state: 'ended' });
  await rig.belay(['forget', sessionId, '--yes']);
  expect(readKeptName(sessionId)).toBeUndefined();
});
