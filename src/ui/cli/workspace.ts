import { basename } from 'node:path';
import { type Cleaned, type Cleaning, cleanUp, findSetAside } from '../../app/clean.ts';
import { cleanEngine, type Engine } from '../../app/engine.ts';
import { writeStarter } from '../../app/starter.ts';
import { megabytes, shellQuote } from '../../domain/text.ts';
import { type Output, paint, present, print, printJson } from './output.ts';
import { table } from './table.ts';

export async function clean({
  engine,
  json,
  ...cleaning
}: Cleaning & Output & { engine?: Engine }): Promise<void> {
  const { discard, dryRun } = cleaning;
  const { removed, kept } = await (engine ? cleanEngine(engine, cleaning) : cleanUp(cleaning));
  if (discard !== undefined && kept.length > 0) process.exitCode = 1;
  const row = (verb: string) => (one: Cleaned) => [verb, one.branch, one.reason];
  const rows = [...removed.map(row(dryRun ? 'would remove' : 'removed')), ...kept.map(row('kept'))];
  const stays = discard === undefined && kept[0];
  const flag = engine ? ` ${engine.flag}` : '';
  const aside = removed.flatMap(({ setAside }) => setAside ?? []);
  const all = json || engine ? undefined : await findSetAside();
  present({ json }, { removed, kept }, () => [
    table(rows).join('\n') || 'Nothing to clean.',
    aside.length > 0 &&
      `\nSome files look like output or packages, but neither set-up nor the check made them. ` +
        `They ${dryRun ? 'would be' : 'are'} kept here until you delete them:`,
    ...aside.map((folder) => `  ${shellQuote(folder)}`),
    !!all &&
      '\nThis project has ' +
        `${all.bytes < 1e6 ? 'less than 1 MB' : megabytes(all.bytes)} set aside. ` +
        `Once you need none of it: rm -r ${shellQuote(all.folder)}`,
    !!stays && `\nTo drop a run's work for good: belay clean --discard ${stays.runId}${flag}`,
  ]);
}

export async function init(file = 'pipeline.ts', { json }: Output): Promise<void> {
  const { existed, ...paths } = await writeStarter(file);
  const types = `${basename(paths.types)} beside it for your editor`;
  if (json) printJson(paths);
  else if (existed) print(`${file} already exists, and was left as it is. Wrote ${types}.`);
  else print(`Wrote ${file}, and ${types}.\nNext: belay run ${shellQuote(file)} --dry-run`);
}

export async function showDemo(): Promise<void> {
  const { demo } = await import('../../app/demo.ts');
  process.exitCode = await demo((text, isCommand) => print(isCommand ? paint('bold', text) : text));
}
