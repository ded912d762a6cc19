// One SQLite file. `database.ts` opens those in belay's folder, and keeps a spare copy of each.
import { BelayError, messageOf } from '../domain/errors.ts';
import { tildePath } from '../os/paths.ts';
import {
  connect,
  SQLITE,
  type SqliteConnection,
  type SqlValue,
  type Statement,
  sqliteCodeOf,
} from '../os/sqlite.ts';

/**
 * One feature's tables, in a file of its own. `migrations[n]` takes format n to n + 1; a released
 * one never changes.
 */
export interface StoreSchema {
  name: string;
  migrations: readonly string[];
  /** Brings its virtual tables, which the spare copy leaves out, in line with the others. */
  reindex?(store: Store): void;
  /** Makes its tables agree again, after a repair that could not bring back every row. */
  afterLoss?(store: Store): void;
}

export class DamageError extends BelayError {
  constructor(path: string, how: string, options?: ErrorOptions) {
    super(`${tildePath(path)} is damaged (${how}).`, 'Run `belay repair`.', options);
  }
}

const BUSY_TIMEOUT_MS = 5000;

/** Statements are cached, and errors name the file and the fix. Bind no booleans and no NUL. */
export class Store {
  readonly path: string;
  #connection: SqliteConnection;
  readonly #statements = new Map<string, Statement>();
  #inTransaction = false;

  /** Errors name `path`. `location` is what SQLite opens; an empty one is a temporary store. */
  constructor(path: string, location = path) {
    this.path = path;
    this.#connection = this.#connect(location);
  }

  exec(sql: string): void {
    this.#explained(() => this.#connection.exec(sql));
  }

  run(sql: string, ...values: SqlValue[]): { changes: number; lastInsertRowid: number } {
    const result = this.#explained(() => this.#statement(sql).run(...values));
    return { changes: Number(result.changes), lastInsertRowid: Number(result.lastInsertRowid) };
  }

  get<Row>(sql: string, ...values: SqlValue[]): Row | undefined {
    // Reading to the end releases the statement's snapshot, which would otherwise hide other
    // processes' writes.
    return this.all<Row>(sql, ...values)[0];
  }

  all<Row>(sql: string, ...values: SqlValue[]): Row[] {
    return this.#explained(() => this.#statement(sql).all(...values)) as Row[];
  }

  /** For reading more rows than should be in memory at once. */
  *iterate<Row>(sql: string, ...values: SqlValue[]): Generator<Row> {
    try {
      yield* this.#statement(sql).iterate(...values) as Iterable<Row>;
    } catch (error) {
      throw explain(error, this.path);
    }
  }

  /**
   * The array that a query's `json_group_array` gives. The driver takes three times as long to make
   * rows as `JSON.parse` does.
   */
  list<Item>(sql: string, ...values: SqlValue[]): Item[] {
    const [json = '[]'] = Object.values(this.get<Record<string, string>>(sql, ...values) ?? {});
    return JSON.parse(json);
  }

  /** During `work`, waits this long for another process to let go of the store. */
  waiting<T>(ms: number, work: () => T): T {
    const usual = this.pragma('busy_timeout');
    this.exec(`PRAGMA busy_timeout = ${Math.ceil(Math.max(ms, 0))}`);
    try {
      return work();
    } finally {
      this.exec(`PRAGMA busy_timeout = ${usual}`);
    }
  }

  /** False if another process held the store for `ms`, or for as long as any write waits. */
  unlessBusy(ms: number, write: () => void): boolean {
    try {
      this.waiting(Math.min(ms, BUSY_TIMEOUT_MS), write);
      return true;
    } catch (error) {
      if (isBusy(error)) return false;
      throw error;
    }
  }

  /** A pragma whose value is a number. */
  pragma(name: string): number {
    return Object.values(this.get<Record<string, number>>(`PRAGMA ${name}`) ?? {})[0] ?? 0;
  }

  /** Runs `write` under the write lock, all or nothing. A nested call joins the outer one. */
  transaction<T>(write: () => T): T {
    return this.#within('BEGIN IMMEDIATE', write);
  }

  /** All that `read` reads is from one moment. Writers do not wait for it. */
  snapshot<T>(read: () => T): T {
    return this.#within('BEGIN', read);
  }

  /**
   * Leaves nothing that was deleted in any of the store's files. False if a reader kept its log
   * from being emptied.
   */
  purge(): boolean {
    return this.pragma('wal_checkpoint(TRUNCATE)') === 0;
  }

  /** Takes the tables to format `to`. */
  migrate({ migrations }: StoreSchema, to = migrations.length): void {
    const pending = migrations.slice(this.pragma('user_version'), to);
    if (pending.length === 0) return;
    const sql = [...pending, `PRAGMA user_version = ${to}`];
    this.transaction(() => {
      for (const step of sql) this.#explained(() => this.#connection.exec(step));
    });
  }

  close(): void {
    this.#connection.close();
  }

  protected reconnect(): void {
    this.#connection.close();
    this.#statements.clear();
    this.#connection = this.#connect(this.path);
  }

  #connect(location: string): SqliteConnection {
    return this.#explained(() => {
      const connection = connect(location);
      connection.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}; PRAGMA secure_delete = ON`);
      return connection;
    });
  }

  #within<T>(begin: string, work: () => T): T {
    if (this.#inTransaction) return work();
    this.#explained(() => this.#connection.exec(begin));
    this.#inTransaction = true;
    try {
      const result = work();
      this.#explained(() => this.#connection.exec('COMMIT'));
      return result;
    } catch (error) {
      try {
        this.#connection.exec('ROLLBACK');
      } catch {
        // SQLite rolls back by itself on a full disk.
      }
      throw error;
    } finally {
      this.#inTransaction = false;
    }
  }

  #statement(sql: string): Statement {
    let statement = this.#statements.get(sql);
    if (!statement) {
      statement = this.#connection.prepare(sql);
      this.#statements.set(sql, statement);
    }
    return statement;
  }

  #explained<T>(action: () => T): T {
    try {
      return action();
    } catch (error) {
      throw explain(error, this.path);
    }
  }
}

/** Whether a store's error says only that another process held it for too long. */
function isBusy(error: unknown): boolean {
  return error instanceof BelayError && sqliteCodeOf(error.cause) === SQLITE.busy;
}

export function unwritable(path: string, cause: unknown): BelayError {
  return new BelayError(
    `${tildePath(path)} cannot be written (${messageOf(cause)}).`,
    'Check that its disk has room and that you may write to its folder.',
    { cause },
  );
}

function explain(error: unknown, path: string): unknown {
  switch (sqliteCodeOf(error)) {
    case SQLITE.busy:
      return new BelayError(
        `${tildePath(path)} is locked by another process (${messageOf(error)}).`,
        'Try again. If it stays locked, end the process that has it open.',
        { cause: error },
      );
    case SQLITE.corrupt:
    case SQLITE.notDatabase:
      return new DamageError(path, messageOf(error), { cause: error });
    case SQLITE.full:
    case SQLITE.io:
    case SQLITE.readOnly:
    case SQLITE.cannotOpen:
      return unwritable(path, error);
    default:
      return error;
  }
}

/** Throws for a format that this belay does not know. */
export function formatOf(store: Store, { migrations }: StoreSchema): number {
  const found = store.pragma('user_version');
  if (found >= 0 && found <= migrations.length) return found;
  if (found < 0 || found > 0xffff) throw new DamageError(store.path, 'its header is garbled');
  throw new BelayError(
    `${tildePath(store.path)} was written by a newer belay (format ${found}; ` +
      `this one knows ${migrations.length}). It was not changed.`,
    'Upgrade belay.',
  );
}
