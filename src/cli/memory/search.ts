import { renderResults } from '../../memory/search/render.ts';
import { search } from '../../memory/search/search.ts';
import { parseSince } from '../../memory/search/since.ts';
import { tildePath } from '../../system/paths.ts';
import { projectOf } from '../../system/project.ts';
import { oneLine } from '../../system/text.ts';
import { print, printJson } from '../output.ts';
import { onTerminal } from './paint.ts';

interface Options {
  allProjects?: boolean;
  since?: string;
  limit?: number;
  json?: boolean;
}

export function runSearch(query: string, options: Options): void {
  const project = options.allProjects ? undefined : projectOf(process.cwd());
  const since = options.since === undefined ? undefined : parseSince(options.since, Date.now());
  const results = search(query, { project, since, limit: options.limit });
  if (options.json) printJson({ results });
  else print(results.length > 0 ? renderResults(results, onTerminal) : nothingIn(project));
}

function nothingIn(project: string | undefined): string {
  return project
    ? `No remembered session of ${oneLine(tildePath(project))} matches. --all-projects searches the others too.`
    : renderResults([]);
}
