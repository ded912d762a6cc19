// A store that appends each transaction to its spare copy, just before it commits.
//
// A write must give the same rows when it is run again: it may not ask SQLite for the time or for
// a random number, nor read a virtual or a temporary table.
import { statSync } from 'node:fs';
import { messageOf } from '../domain/errors.ts';
import { regex } from '../domain/text.ts';
import { type SqlValue, sqliteCodeOf } from '../os/sqlite.ts';
import { markOf } from './rows.ts';
import {
  appendFrame,
  Changes,
  cutAfter,
  type FrameEnd,
  readEnd,
  readFrames,
  sparePath,
} from './spare.ts';
import { DamageError, formatOf, Store, type StoreSchema } from './store.ts';
import { Upkeep } from './upkeep.ts';

const WRITE = regex`/^\s*(?:WITH\b.*?\)\s*)?(?:(?:INSERT|REPLACE|UPDATE)
  (?:\s+OR\s+\w+)?(?:\s+INTO)?|DELETE\s+FROM)\s+"?([\w.]+)/is`;

const RECHECK_MS = 1000;

/** `counted`: even a row that is not stored takes a number. */
type WriteEffect = 'none' | 'rows' | 'counted';

export class SparedStore extends Store {
  readonly #schema: StoreSchema;
  readonly #spare: string;
  readonly #onClose: () => void;
  readonly #upkeep: Upkeep;
  readonly #effects = new Map<string, WriteEffect>();
  #file: { inode: number; checkedAt: number };
  /** Of the open transaction. */
  #changes: Changes | undefined;
  /** It has migrated the store, or given it its first mark. */
  #migrated = false;
  /** What is being done is in the spare copy already. */
  #repeating = false;

  constructor(path: string, schema: StoreSchema, onClose: () => void) {
    const inode = statSync(path).ino;
    super(path);
    this.#schema = schema;
    this.#spare = sparePath(path);
    this.#onClose = onClose;
    this.#upkeep = new Upkeep(this, schema, (work) => super.transaction(work));
    this.#file = { inode, checkedAt: performance.now() };
  }

  /** Migrates the store, and brings it and its spare copy in step. */
  settle(): void {
    this.exec('PRAGMA synchronous = NORMAL');
    const schema = this.#schema;
    const mark = markOf(this);
    if (formatOf(this, schema) < schema.migrations.length || mark === 0) {
      this.transaction(() => {
        if (formatOf(this, schema) === schema.migrations.length && markOf(this) > 0) return;
        this.#migrate();
      });
    } else if (readEnd(this.#spare)?.mark !== mark) {
      // Most likely another process is between the two writes, and a reader need not wait for it.
      this.unlessBusy(0, () => this.transaction(() => {}));
    }
  }

  override exec(sql: string): void {
    if (this.#effectOf(sql) === 'none') super.exec(sql);
    else {
      this.transaction(() => {
        super.exec(sql);
        this.#record(sql, null);
      });
    }
  }

  override run(sql: string, ...values: SqlValue[]): ReturnType<Store['run']> {
    const effect = this.#effectOf(sql);
    if (effect === 'none') return super.run(sql, ...values);
    if (!this.#changes) return this.transaction(() => this.run(sql, ...values));
    const result = super.run(sql, ...values);
    if (result.changes > 0 || effect === 'counted') this.#record(sql, values);
    return result;
  }

  override all<Row>(sql: string, ...values: SqlValue[]): Row[] {
    if (this.#effectOf(sql) === 'none') return super.all(sql, ...values);
    return this.transaction(() => {
      const rows = super.all<Row>(sql, ...values);
      this.#record(sql, values);
      return rows;
    });
  }

  override transaction<T>(write: () => T): T {
    if (this.#changes) return write();
    this.followRepair(0);
    const spare: { before?: FrameEnd | undefined; after?: FrameEnd | undefined } = {};
    let result: T;
    try {
      result = super.transaction(() => {
        const changes = new Changes();
        this.#changes = changes;
        const last = readEnd(this.#spare);
        if (last && last.mark > markOf(this)) this.#catchUp(last);
        const value = write();
        const mark = markOf(this);
        const inStep = last?.mark === mark;
        if (changes.isEmpty && !this.#migrated) spare.after = inStep ? last : undefined;
        else {
          // The random start keeps another store's spare copy from passing for this one's.
          const next = (mark || Math.floor(Math.random() * 2 ** 30)) + 1;
          super.exec(`PRAGMA application_id = ${next}`);
          if (inStep) {
            const format = this.#migrated ? this.pragma('user_version') : last.format;
            spare.after = appendFrame(this.#spare, last, { mark: next, format }, changes);
            spare.before = last;
          }
        }
        return value;
      });
    } catch (error) {
      if (spare.before) this.#takeBack(spare.before);
      throw error;
    } finally {
      this.#changes = undefined;
      [this.#migrated, this.#repeating] = [false, false];
    }
    this.#upkeep.after(spare.after);
    return result;
  }

  override purge(): boolean {
    // Catches up with a writer that was killed.
    this.transaction(() => {});
    this.#upkeep.renew();
    return super.purge();
  }

  override close(): void {
    this.#onClose();
    super.close();
  }

  /** `belay repair` puts a new file in the old one's place, perhaps while this process lives. */
  followRepair(everyMs = RECHECK_MS): void {
    const checkedAt = performance.now();
    if (this.#changes || checkedAt - this.#file.checkedAt < everyMs) return;
    const inode = statSync(this.path, { throwIfNoEntry: false })?.ino ?? this.#file.inode;
    const replaced = inode !== this.#file.inode;
    this.#file = { inode, checkedAt };
    if (!replaced) return;
    this.reconnect();
    this.settle();
  }

  #migrate(): void {
    this.#migrated = true;
    this.migrate(this.#schema);
  }

  #effectOf(sql: string): WriteEffect {
    // A process that only reads is spared compiling the pattern.
    if (sql.startsWith('SELECT') || sql.startsWith('PRAGMA')) return 'none';
    let effect = this.#effects.get(sql);
    if (!effect) {
      const name = WRITE.exec(sql)?.[1];
      const ordinary = 'SELECT sql FROM sqlite_schema WHERE name = ? AND rootpage > 0';
      const table = name ? super.all<{ sql: string }>(ordinary, name)[0] : undefined;
      const counted = /AUTOINCREMENT/.test(table?.sql ?? '') && /^\s*INSERT/.test(sql);
      effect = table ? (counted ? 'counted' : 'rows') : 'none';
      if (table && /\bSELECT\b/.test(sql)) this.#refuseIndexReads(sql);
      this.#effects.set(sql, effect);
    }
    return effect;
  }

  #refuseIndexReads(write: string): void {
    const virtual = "SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage = 0";
    for (const { name } of super.all<{ name: string }>(virtual)) {
      if (new RegExp(`\\b(?:FROM|JOIN)\\s+${name}(?:\\b|_)`).test(write))
        throw new Error(`A write that reads ${name} cannot be repeated from the spare copy.`);
    }
  }

  #record(sql: string, values: SqlValue[] | null): void {
    if (!this.#repeating) this.#changes?.add(sql, values);
  }

  /** The store lacks transactions: their writer was killed, or the store's log was lost. */
  #catchUp(last: FrameEnd): void {
    let mark = markOf(this);
    this.#repeating = true;
    try {
      for (const frame of readFrames(this.#spare)) {
        if (frame.first || frame.mark !== mark + 1) continue;
        if (frame.format > this.#schema.migrations.length) break;
        this.migrate(this.#schema, frame.format);
        frame.apply(this);
        mark++;
      }
    } catch (error) {
      if (sqliteCodeOf(error) === undefined) throw error;
      throw new DamageError(this.path, messageOf(error), { cause: error });
    }
    this.#repeating = false;
    if (mark !== last.mark) throw new DamageError(this.path, 'it lacks its latest changes');
    super.exec(`PRAGMA application_id = ${mark}`);
    // A store may be behind and of an older format, and only the latest can be indexed.
    if (this.pragma('user_version') < this.#schema.migrations.length) this.#migrate();
    this.#schema.reindex?.(this);
  }

  /** The caller is told that its transaction failed, so the next writer must not finish it. */
  #takeBack(last: FrameEnd): void {
    try {
      super.transaction(() => {
        if (markOf(this) === last.mark) cutAfter(this.#spare, last);
      });
    } catch {
      // The first error says what is wrong.
    }
  }
}
