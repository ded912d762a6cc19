// Hosts as a person names them, and whether a connection is to one of them.

import { readFileSync } from 'node:fs';
import { UsageError } from '../../domain/errors.ts';
import { unlessMissing } from '../../os/files.ts';

const FORM = /^((?:\*\.)?[\w-]+(?:\.[\w-]+)*|\[[\da-f:]+\])\.?(?::(\d{1,5}))?$/;
const LOOPBACK = /^(?:localhost|127\.0\.0\.1|\[?::1\]?)$/;

function parse(entry: string): { name: string; port: number | undefined } {
  const [, name = '', port] = FORM.exec(entry) ?? [];
  return { name: plainName(name), port: port === undefined ? undefined : Number(port) };
}

function plainName(name: string): string {
  return LOOPBACK.test(name) ? 'localhost' : name.replace(/^\[|\]$|\.$/g, '');
}

/** `HOST[:PORT]`, from that or from a URL. */
export function readHost(given: string): string {
  const text = given.trim().toLowerCase();
  const entry = text.includes('://') && URL.canParse(text) ? new URL(text).host : text;
  const { name, port } = parse(entry);
  if (!name || port === 0 || (port ?? 0) > 65_535) {
    throw new UsageError(
      `--allow-host ${given} is not a host.`,
      'Write it as example.com, "*.example.com" or localhost:5432, one for each flag.',
    );
  }
  if (name === 'localhost' && !port) {
    throw new UsageError(
      `--allow-host ${given} names no port.`,
      'Add the one that is needed, as in localhost:5432.',
    );
  }
  return entry;
}

/** The narrowest entry that a person would write for a connection. */
export function hostEntry(host: string, port: number): string {
  const name = plainName(host.toLowerCase());
  const written = name.includes(':') ? `[${name}]` : name;
  return name !== 'localhost' && (port === 443 || port === 80) ? written : `${written}:${port}`;
}

export function isListed(entries: readonly string[], host: string, port: number): boolean {
  const wanted = plainName(host.toLowerCase());
  return entries.map(parse).some(({ name, port: only }) => {
    const fits = name.startsWith('*.') ? wanted.endsWith(name.slice(1)) : name === wanted;
    return fits && (only ?? port) === port;
  });
}

/** The ports of this machine among the entries. */
export function localPorts(entries: readonly string[]): number[] {
  const local = entries.map(parse).filter(({ name }) => name === 'localhost');
  return [...new Set(local.flatMap(({ port }) => port || []))];
}

/** The ports at which this machine has a server. Only Linux hides them from a confined command. */
export function listeningPorts(): number[] {
  const table = ['tcp', 'tcp6'].map((name) =>
    unlessMissing(() => readFileSync(`/proc/net/${name}`, 'latin1')),
  );
  return [...table.join('').matchAll(/:(\w{4}) \w+:0000 0A /g)].map(([, port = '']) =>
    Number.parseInt(port, 16),
  );
}
