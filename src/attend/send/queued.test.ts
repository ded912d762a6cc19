import { symlinkSync, unlinkSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { standIn } from '../../../test/watch/stand-in.ts';
import { actingAs } from '../../app/action.ts';
import { forget } from '../../app/archive.ts';
import { dismiss, listQueue } from '../../app/queue.ts';
import { listFolder } from '../../os/files.ts';
import { belayPath, ensureFolder } from '../../os/paths.ts';
import { listFaults } from '../../store/faults.ts';
import { clearUnread, reportUnread } from '../guard/unread.ts';
import { keepQueued, settleQueued } from './queued.ts';

test.for(['a file', 'a broken link'])('%s in place of the folder is a fault to report', (what) => {
  ensureFolder();
  if (what === 'a file') writeFileSync(belayPath('queued'), '');
  else symlinkSync('gone', belayPath('queued'));
  keepQueued('s1', 'use tabs', 0);
  expect(listFaults()).toMatchObject([{ message: expect.stringContaining('queued') }]);

  unlinkSync(belayPath('queued'));
  keepQueued('s1', 'use tabs', 0);
  expect([listFolder(belayPath('queued/s1')).length, listFaults()]).toEqual([1, []]);
});

test("dismissing a session's crash leaves its unread message in the queue", async () => {
  const session = standIn();
  session.hook('SessionStart', { source: 'startup' });
  session.prompt('Build it');
  session.status('busy');
  await session.kill();
  reportUnread(session.id, ['use tabs']);
  const isUnread = ({ text }) => text.includes('"use tabs"');
  const asPerson = ({ id }) => actingAs({ kind: 'person' }, () => dismiss(id));

  await asPerson(listQueue().find((wait) => !isUnread(wait)));
  expect(listQueue().map(isUnread)).toEqual([true]);
  await asPerson(listQueue()[0]);
  expect(listQueue()).toEqual([]);
});

test('a message that was read is still known as read once a word of it is forgotten', async () => {
  const session = standIn();
  for (const text of ['greet Quokka warmly', 'thank Quokka too']) keepQueued(session.id, text, 0);
  session.prompt('greet Quokka warmly');
  await actingAs({ kind: 'person' }, () => forget({ text: 'Quokka' }));
  await settleQueued({ id: session.id, agent: 'claude', transcriptPath: session.transcript }, true);
  expect(listFaults()).toMatchObject([{ about: ['"thank ****** too"'] }]);
});

test('each unread message stays reported until that one is sent again', () => {
  const texts = () => listFaults().map(({ message }) => message);
  reportUnread('s1', ['use tabs']);
  reportUnread('s1', ['add a test']);
  expect(texts()).toEqual(['Session s1 ended with 2 messages unread: "use tabs", "add a test"']);
  clearUnread('s1', 'add a test');
  expect(texts()).toEqual(['Session s1 ended with 1 message unread: "use tabs"']);
  clearUnread('s1', 'use tabs');
  expect(texts()).toEqual([]);
});
