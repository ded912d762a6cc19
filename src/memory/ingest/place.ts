import { isAbsolute } from 'node:path';
import { readGivenSettings } from '../../system/config.ts';
import { expandTilde } from '../../system/paths.ts';
import { projectOf, realPath } from '../../system/project.ts';

export interface Place {
  project: string;
  excluded: boolean;
}

/** Tells which project a session's folder belongs to, and whether the config excludes it. It asks the disk once each. */
export function placeFinder(): (cwd: string) => Place {
  const excluded = readGivenSettings().memory?.exclude.flatMap(folderPatterns) ?? [];
  const known = new Map<string, Place>();
  return (cwd) => {
    let place = known.get(cwd);
    if (!place) {
      // A path from another system must not be resolved against our own working folder.
      const project = isAbsolute(cwd) ? projectOf(cwd) : cwd;
      place = { project, excluded: excluded.some((pattern) => pattern.test(cwd) || pattern.test(project)) };
      known.set(cwd, place);
    }
    return place;
  };
}

function folderPatterns(setting: string): RegExp[] {
  const path = expandTilde(setting).replace(/(?:\/\*\*)?\/*$/, '');
  return [path, ...(isAbsolute(path) ? [realPath(path)] : [])].map((spelling) => {
    const source = spelling
      .replace(/[.+?^${}()|[\]\\]/g, '\\$&')
      .replace(/\*+/g, (stars) => (stars.length > 1 ? '.*' : '[^/]*'));
    return new RegExp(`^${source}(?:/|$)`);
  });
}
