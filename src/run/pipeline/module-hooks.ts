// Node's module hooks for a user's pipeline: TypeScript without a build, and 'belay' without node_modules.
// They never await, so that they serve both `module.register` and `module.registerHooks`.
import { statSync } from 'node:fs';
import type { LoadHook, ResolveHook } from 'node:module';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { transform } from 'sucrase';
import { readText } from '../../system/files.ts';
import { distPath } from '../../system/self.ts';

const OWN: Record<string, string> = { belay: 'index.js', 'belay/testing': 'testing.js' };
const TYPESCRIPT = /\.m?ts$/;

export const resolve: ResolveHook = (specifier, context, next) => {
  const own = Object.hasOwn(OWN, specifier) && OWN[specifier];
  if (own) return { url: pathToFileURL(distPath(own)).href, format: 'module', shortCircuit: true };
  if (!specifier.startsWith('.') || !TYPESCRIPT.test(context.parentURL?.split('?')[0] ?? '')) {
    return next(specifier, context);
  }
  const spellings = [specifier, specifier.replace(/js$/, 'ts'), `${specifier}.ts`, `${specifier}/index.ts`];
  const isFile = (name: string): boolean =>
    statSync(new URL(name, context.parentURL), { throwIfNoEntry: false })?.isFile() ?? false;
  return next(spellings.find(isFile) ?? specifier, context);
};

export const load: LoadHook = (url, context, next) => {
  const path = url.startsWith('file:') ? fileURLToPath(url) : '';
  // The pipeline itself is a module even in a CommonJS package.
  if (!TYPESCRIPT.test(path) && !url.endsWith('?pipeline')) return next(url, context);
  return { format: 'module', source: stripTypes(path), shortCircuit: true };
};

/** Every line stays where it was, so a stack trace needs no source map. */
export function stripTypes(path: string): string {
  try {
    return transform(readText(path), { transforms: ['typescript'], disableESTransforms: true }).code;
  } catch (error) {
    const { message, loc } = error as Error & { loc?: { line: number } };
    const mistake = new SyntaxError(message.replace(/ \(\d+:\d+\)$/, ''));
    mistake.stack = `${pathToFileURL(path).href}:${loc?.line ?? 1}`;
    throw mistake;
  }
}
