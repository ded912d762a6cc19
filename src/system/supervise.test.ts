import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { endFamily, familyVariables, findFamily, newFamilyTag } from './family.ts';
import { identify, isAlive } from './process.ts';
import { supervise } from './supervise.ts';

// Starts a child that ignores SIGHUP and SIGTERM, in a session of its own, and prints its pid.
const stubborn = (env = 'process.env') => `
  const child = require('child_process').spawn('/bin/sh', ['-c', 'trap "" HUP TERM; echo; exec /bin/sleep 300'],
    { detached: true, env: ${env} });
  child.stdout.once('data', () => console.log(child.pid));`;

async function printedProcess(child) {
  const [line] = await once(createInterface(child.stdout), 'line');
  const found = identify(Number(line));
  onTestFinished(() => isAlive(found) && process.kill(found.pid, 'SIGKILL'));
  return found;
}

test('a descendant in its own group that ignores SIGHUP and SIGTERM is gone when the child has ended', async () => {
  const script = `${stubborn()} process.stdin.on('data', () => process.exit(3));`;
  const supervised = await supervise(process.execPath, ['-e', script], { graceMs: 100 });
  const descendant = await printedProcess(supervised.child);
  supervised.child.stdin.write('go');
  expect(await supervised.ended).toEqual({ code: 3, signal: null });
  expect(isAlive(descendant)).toBe(false);
});

test('a descendant that cleared its environment is ended too', async () => {
  const supervised = await supervise(process.execPath, ['-e', stubborn('{}')], { graceMs: 100 });
  const descendant = await printedProcess(supervised.child);
  expect(await supervised.stop()).toEqual({ code: null, signal: 'SIGTERM' });
  expect(isAlive(descendant)).toBe(false);
});

test('a child that ignores SIGTERM is killed, and beforeKill runs while it is still alive', async () => {
  const seen = [];
  const aborter = new AbortController();
  const supervised = await supervise('sh', ['-c', 'trap "" TERM; echo $$; exec sleep 300'], {
    graceMs: 100,
    signal: aborter.signal,
    beforeKill: () => seen.push(isAlive(supervised.process)),
  });
  await printedProcess(supervised.child);
  aborter.abort();
  expect(await supervised.ended).toEqual({ code: null, signal: 'SIGKILL' });
  expect(seen).toEqual([true]);
});

test('the tag alone ends what a killed parent left, in a nested family too, and nothing else', async () => {
  const [outer, inner, other] = [newFamilyTag(), newFamilyTag(), newFamilyTag()];
  const start = (env) => spawn(process.execPath, ['-e', stubborn()], { env });
  const parents = [start(familyVariables(inner, familyVariables(outer, {}))), start(familyVariables(other, {}))];
  const [orphan, bystander] = await Promise.all(parents.map(printedProcess));
  await Promise.all(parents.map((parent) => parent.kill('SIGKILL') && once(parent, 'exit')));

  expect(await endFamily({ tag: outer }, { graceMs: 50 })).toEqual([]);
  expect([isAlive(orphan), isAlive(bystander)]).toEqual([false, true]);
});

test('a known pid that another process now has is no member', () => {
  expect(findFamily({ tag: newFamilyTag(), known: [{ pid: process.ppid, start: 'earlier' }] })).toEqual([]);
});

test.each([
  ['no-such-program', {}, 'it was not found'],
  ['/etc/passwd', {}, 'it is not executable'],
  ['sh', { cwd: '/no/such/folder' }, 'its folder /no/such/folder is missing'],
])('%s says why it cannot be started', async (program, options, why) => {
  await expect(supervise(program, [], options)).rejects.toThrow(why);
});
