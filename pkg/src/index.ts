import { Reader } from "../wasm/klogscope.js";
import { bytesOf } from "./chunks.js";
import type { Entry, Input, Log, NamedInput, Note, Options } from "./types.js";
import { init } from "./wasm.js";

export type * from "./types.js";
export { init };

/** The input holds no log entry, or is over a limit. The message says which. */
export class NotALogError extends Error {
  override name = "NotALogError";
}

interface Ending extends Pick<Log, "requests" | "notes"> {
  order: number[];
}

/** Reads a whole log into memory. It may be compressed, or a zip or tar of several. */
export function parse(input: Input, options: Options = {}): Promise<Log> {
  return parseFiles([{ name: "", input }], options);
}

/** Reads several logs onto one time line, and joins their requests. */
export async function parseFiles(files: Iterable<NamedInput>, options: Options = {}): Promise<Log> {
  const reader = await readerFor(options, true);
  try {
    // They are kept because one log can show another's zone, and then all are read again.
    const kept: [string, Uint8Array[]][] = [];
    let found: Entry[][] = [];
    for (const { name, input } of files) {
      const chunks: Uint8Array[] = [];
      kept.push([name, chunks]);
      for await (const batch of batches(reader, name, bytesOf(input), chunks)) found.push(batch);
    }
    if (reader.realign()) {
      found = [];
      for (const [name, chunks] of kept) for await (const batch of batches(reader, name, chunks)) found.push(batch);
    }
    const { order, requests, notes } = JSON.parse(reader.finish()) as Ending;
    const unordered = found.flat();
    const entries = order.flatMap((at) => unordered[at] ?? []);
    return { entries, traces: entries.flatMap((entry) => entry.trace ?? []), requests, notes };
  } finally {
    reader.free();
  }
}

/** Yields each entry as it is read, in constant memory, and returns the notes at the end. */
export async function* entries(input: Input, options: Options = {}): AsyncGenerator<Entry, Note[]> {
  const reader = await readerFor(options, false);
  try {
    for await (const batch of batches(reader, "", bytesOf(input))) yield* batch;
    return (JSON.parse(reader.finish()) as Ending).notes;
  } finally {
    reader.free();
  }
}

async function readerFor({ tz, year }: Options, keepsLog: boolean): Promise<Reader> {
  if (year !== undefined && !(Number.isInteger(year) && year >= 1970 && year <= 9000)) {
    throw new RangeError("The year must be a whole number from 1970 to 9000");
  }
  await init();
  return throwingAs(RangeError, () => new Reader(tz, year, Date.now(), keepsLog));
}

async function* batches(
  reader: Reader,
  name: string,
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  copies?: Uint8Array[],
): AsyncGenerator<Entry[], void> {
  const batch = (read: () => string) => JSON.parse(throwingAs(NotALogError, read)) as Entry[];
  reader.open(name);
  for await (const bytes of chunks) {
    copies?.push(new Uint8Array(bytes));
    yield batch(() => reader.feed(bytes));
  }
  yield batch(() => reader.close());
}

/** The wasm throws plain errors on purpose; any other kind is a failure of its own. */
function throwingAs<T>(Kind: new (message: string) => Error, call: () => T): T {
  try {
    return call();
  } catch (error) {
    throw error instanceof Error && error.constructor === Error ? new Kind(error.message) : error;
  }
}
