// Asks a project's package managers where they download from. A manager can run a project's code
// (yarn's plugins), so `cwd` must be a folder that no agent has worked in yet.

import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { asObject, asString, type JsonObject, parseObject } from '../../domain/json.ts';
import type { Registries } from '../../domain/openings.ts';
import { foldersUp } from '../../git/project.ts';
import { listFiles } from '../../git/repository.ts';
import { exec } from '../../os/exec.ts';
import { listPaths, readLoosely } from '../../os/files.ts';
import { redact } from '../../store/redact.ts';
import { isOfSubproject } from './setup.ts';

type RegistrySettings = Record<string, string | undefined>;

interface Sources {
  urls: (string | undefined)[];
  /** What says the same to the manager where it cannot read the user's files. */
  variables?: RegistrySettings;
}

interface Asking {
  env: NodeJS.ProcessEnv;
  /** What a command prints; nothing if it fails or is not installed. */
  ask(command: string, env?: RegistrySettings): Promise<string>;
  read(path: string): string;
}

const ASK_MS = 20_000;
const QUIET = { npm_config_update_notifier: 'false', COREPACK_ENABLE_AUTO_PIN: '0', NO_COLOR: '1' };
const NPM = 'https://registry.npmjs.org/';
const YARN = 'https://registry.yarnpkg.com';
const PYPI = 'https://pypi.org/simple';

// Where the public registries keep their downloads.
const DOWNLOADS: Record<string, string[]> = {
  'registry.yarnpkg.com': ['registry.npmjs.org'],
  'pypi.org': ['files.pythonhosted.org'],
  'index.crates.io': ['static.crates.io'],
  'rubygems.org': ['index.rubygems.org'],
};

const MANAGERS: [files: RegExp, sources: (asking: Asking) => Promise<Sources>][] = [
  [/^package\.json$/, npm],
  [/^pnpm-(lock|workspace)\.yaml$/, pnpm],
  [/^yarn\.lock$/, yarn],
  [/^bun\.lockb?$/, bun],
  [/^(pyproject\.toml|setup\.py|Pipfile|requirements.*\.txt)$/, pip],
  [/^(uv\.(lock|toml)|pyproject\.toml)$/, uv],
  [/^poetry\.lock$/, poetry],
  [/^Cargo\.toml$/, cargo],
  [/^go\.(mod|work)$/, go],
  [/^Gemfile$/, bundler],
];

/**
 * The `HOST[:PORT]` of each registry that the project's package managers are set to use, and
 * variables that name those and their CA files. They hold no credential.
 */
export async function askRegistries(cwd: string, env = process.env): Promise<Registries> {
  const sources = await askManagers(cwd, env);
  const own = sources.flatMap(({ urls }) => urls.flatMap(urlsIn)).map((url) => new URL(url).host);
  const variables: Registries['variables'] = {};
  for (const [name, value] of sources.flatMap((one) => Object.entries(one.variables ?? {}))) {
    const bare = value?.replace(/(?<=:\/\/)[^/\s]*@|\?[^\s,|]*/g, '');
    if (bare && redact(bare) === bare) variables[name] = bare;
  }
  const hosts = own.flatMap((host) => [host, ...(DOWNLOADS[host] ?? [])]);
  return { hosts: [...new Set(hosts)].sort(), variables };
}

async function askManagers(cwd: string, env: NodeJS.ProcessEnv): Promise<Sources[]> {
  const above = foldersUp(cwd).flatMap(listPaths);
  const tracked = await listFiles(cwd, ':(glob)*/*', ':(glob)*/*/*').catch(() => []);
  const below = tracked.filter(isOfSubproject);
  const files = [...above, ...below.map((path) => join(cwd, path))];
  return Promise.all(
    MANAGERS.flatMap(([names, sources]) => {
      const file = files.find((path) => names.test(basename(path)) && existsSync(path));
      return file ? sources(askingIn(dirname(file), env)) : [];
    }),
  );
}

function askingIn(cwd: string, env: NodeJS.ProcessEnv): Asking {
  return {
    env,
    async ask(command, more) {
      const call = { argv: command.split(' '), cwd, env: { ...env, ...QUIET, ...more } };
      const result = await exec({ ...call, timeoutMs: ASK_MS, unsupervised: true }).catch(() => {});
      return result?.ok ? result.stdout : '';
    },
    read: (path) => readLoosely(resolve(cwd, path)),
  };
}

function urlsIn(text = ''): string[] {
  return (text.match(/https?:\/\/[^\s"',|\\]+/g) ?? []).filter((url) => URL.canParse(url));
}

function linesWith(pattern: RegExp, text: string): string[] {
  return text.split('\n').filter((line) => pattern.test(line));
}

async function npm({ ask, env, read }: Asking): Promise<Sources> {
  const config = parseObject(await ask('npm config list --json'));
  if (!config || config.registry) return fromNpmConfig(config);
  // npm does not show an address that holds a password.
  const files = `${read('.npmrc')}\n${read(asString(config.userconfig) ?? '.npmrc')}`;
  const lines = linesWith(/^\s*registry\s*=/, files);
  const [registry] = urlsIn(env.npm_config_registry ?? env.NPM_CONFIG_REGISTRY ?? lines[0]);
  return fromNpmConfig({ ...config, registry });
}

async function pnpm({ ask }: Asking): Promise<Sources> {
  return fromNpmConfig(parseObject(await ask('pnpm config list --json')));
}

function fromNpmConfig(config: JsonObject = {}): Sources {
  const registries = Object.keys(config).filter((key) => /^(@[^:]+:)?registry$/.test(key));
  const own = [...registries, 'cafile'].filter((key) => config[key] !== NPM);
  return {
    urls: registries.map((key) => asString(config[key])),
    variables: Object.fromEntries(own.map((key) => [`npm_config_${key}`, asString(config[key])])),
  };
}

async function yarn({ ask, read }: Asking): Promise<Sources> {
  const lock = read('yarn.lock');
  if (!lock.includes('__metadata:')) {
    // Classic yarn downloads from the addresses in its lockfile, and otherwise follows npm's
    // settings.
    const [registry] = urlsIn(await ask('yarn --offline config get registry'));
    const locked = linesWith(/^ {2}resolved ".*\.tgz/, lock);
    return {
      urls: [registry, ...locked],
      variables: { YARN_REGISTRY: registry === YARN ? undefined : registry },
    };
  }
  const rows = (await ask('yarn config --json')).split('\n').map((line) => parseObject(line));
  const setting = (key: string): string | undefined =>
    asString(rows.find((row) => row?.key === key)?.effective);
  const scopes = Object.values(parseObject(await ask('yarn config get npmScopes --json')) ?? {});
  const registry = setting('npmRegistryServer');
  return {
    urls: [registry, ...scopes.map((scope) => asString(asObject(scope)?.npmRegistryServer))],
    variables: {
      YARN_NPM_REGISTRY_SERVER: registry === YARN ? undefined : registry,
      YARN_HTTPS_CA_FILE_PATH: setting('httpsCaFilePath'),
    },
  };
}

/** Bun has no command that shows its settings. It reads npm's too. */
async function bun({ env, read }: Asking): Promise<Sources> {
  const files = ['bunfig.toml', join(env.XDG_CONFIG_HOME ?? env.HOME ?? '', '.bunfig.toml')];
  const settings = files.flatMap((file) => linesWith(/^[^#]*=/, read(file)));
  const [registry] = urlsIn(settings.find((line) => /^\s*registry\s*=/.test(line)));
  const chosen = env.BUN_CONFIG_REGISTRY ?? registry;
  return { urls: [chosen ?? NPM, ...settings], variables: { BUN_CONFIG_REGISTRY: chosen } };
}

async function pip({ ask, read }: Asking): Promise<Sources> {
  const listed = await ask('python3 -m pip config list');
  const setting = (key: string): string | undefined =>
    [':env:', 'install', 'global']
      .map((section) => listed.match(new RegExp(`^${section}\\.${key}='(.*)'`, 'm'))?.[1])
      .find(Boolean)
      ?.replaceAll('\\n', ' ')
      .trim();
  const [index, extra] = [setting('index-url'), setting('extra-index-url')];
  const named = [
    ...linesWith(/^\s*(-i|-f|--(extra-)?index-url|--find-links)\b/, read('requirements.txt')),
    ...linesWith(/^url\s*=/, read('Pipfile')),
  ];
  return {
    urls: [index ?? PYPI, extra, setting('find-links'), ...named],
    variables: { PIP_INDEX_URL: index, PIP_EXTRA_INDEX_URL: extra, PIP_CERT: setting('cert') },
  };
}

async function uv({ ask }: Asking): Promise<Sources> {
  const shown = await ask('uv sync --show-settings');
  if (!shown) return { urls: [] };
  const indexes = shown.split(/\bIndex \{/).slice(1);
  const urlOf = (index = ''): string | undefined => index.match(/given: Some\(\s*"([^"]+)"/)?.[1];
  const main = urlOf(indexes.find((index) => /\bdefault: true/.test(index)));
  return { urls: [main ?? PYPI, ...indexes.map(urlOf)], variables: { UV_DEFAULT_INDEX: main } };
}

/** Its sources are in the project's own file. */
async function poetry({ ask }: Asking): Promise<Sources> {
  const shown = await ask('poetry source show');
  const usesPypi = !/priority\s*: primary/.test(shown) || /name\s*: pypi\b/i.test(shown);
  return { urls: [usesPypi ? PYPI : undefined, ...linesWith(/^\s*url\s*:/, shown)] };
}

/** Cargo keeps its credentials in a file of their own, so its settings stay readable. */
async function cargo({ ask }: Asking): Promise<Sources> {
  // The variable lets a stable cargo run this command.
  const config = parseObject(
    await ask('cargo -Zunstable-options config get --format json', { RUSTC_BOOTSTRAP: '1' }),
  );
  const sources = asObject(config?.source) ?? {};
  const all = [...Object.values(sources), ...Object.values(asObject(config?.registries) ?? {})].map(
    asObject,
  );
  const isReplaced = asObject(sources['crates-io'])?.['replace-with'] !== undefined;
  const urls = all.map((source) => asString(source?.registry ?? source?.index));
  return { urls: isReplaced ? urls : ['https://index.crates.io', ...urls] };
}

async function go({ ask }: Asking): Promise<Sources> {
  const settings = parseObject(await ask('go env -json GOPROXY GOSUMDB', { GOTOOLCHAIN: 'local' }));
  const [GOPROXY, GOSUMDB = 'off'] = [asString(settings?.GOPROXY), asString(settings?.GOSUMDB)];
  // `NAME`, `NAME+KEY` or `NAME+KEY URL`.
  const sums =
    GOSUMDB === 'off' ? undefined : (urlsIn(GOSUMDB)[0] ?? `https://${GOSUMDB.split('+')[0]}`);
  return { urls: [GOPROXY, sums], variables: { GOPROXY } };
}

async function bundler({ ask, read }: Asking): Promise<Sources> {
  const settings = await ask('bundle config list --parseable');
  const mirrors = [...settings.matchAll(/^mirror\.(\S+?)=(http\S+)$/gm)];
  const nameOf = (source = ''): string =>
    `BUNDLE_MIRROR__${source.replaceAll('.', '__').replaceAll('-', '___').toUpperCase()}`;
  return {
    urls: [...linesWith(/^\s*source\b/, read('Gemfile')), ...mirrors.map(([, , url]) => url)],
    variables: {
      ...Object.fromEntries(mirrors.map(([, source, url]) => [nameOf(source), url])),
      BUNDLE_SSL_CA_CERT: settings.match(/^ssl_ca_cert=(.+)/m)?.[1],
    },
  };
}
