import { Reader } from "../wasm/klogscope.js";
import { bytesOf } from "./chunks.js";
import type { Entry, Input, Log, Note, Options } from "./types.js";
import { init } from "./wasm.js";

export type * from "./types.js";
export { init };

/** The input holds no log entry. The message names what it seems to be. */
export class NotALogError extends Error {
  override name = "NotALogError";
}

type Batch = Omit<Log, "traces">;

/** Reads a whole log into memory. */
export async function parse(input: Input, options: Options = {}): Promise<Log> {
  const all: Batch[] = [];
  for await (const batch of batches(input, options)) all.push(batch);
  const entries = all.flatMap((batch) => batch.entries);
  return {
    entries,
    traces: entries.flatMap((entry) => entry.trace ?? []),
    requests: all.flatMap((batch) => batch.requests),
    notes: all.flatMap((batch) => batch.notes),
  };
}

/** Yields each entry as it is read, in constant memory, and returns the notes at the end. */
export async function* entries(input: Input, options: Options = {}): AsyncGenerator<Entry, Note[]> {
  const notes: Note[] = [];
  for await (const batch of batches(input, options)) {
    yield* batch.entries;
    notes.push(...batch.notes);
  }
  return notes;
}

async function* batches(input: Input, { tz, year }: Options): AsyncGenerator<Batch, void> {
  if (year !== undefined && !(Number.isInteger(year) && year >= 1970 && year <= 9000)) {
    throw new RangeError("The year must be a whole number from 1970 to 9000");
  }
  await init();
  const reader = throwingAs(RangeError, () => new Reader(tz, year, Date.now()));
  const batch = (read: () => string) => JSON.parse(throwingAs(NotALogError, read)) as Batch;
  try {
    for await (const bytes of bytesOf(input)) yield batch(() => reader.feed(bytes));
    yield batch(() => reader.finish());
  } finally {
    reader.free();
  }
}

/** The wasm throws plain errors on purpose; any other kind is a failure of its own. */
function throwingAs<T>(Kind: new (message: string) => Error, call: () => T): T {
  try {
    return call();
  } catch (error) {
    throw error instanceof Error && error.constructor === Error ? new Kind(error.message) : error;
  }
}
