import type { Chunk, ChunkStream, Input } from "./types.js";

/** Keeps the wasm's memory and each batch of entries small, whatever the size of the input. */
const PIECE_LENGTH = 1 << 20;

/** Any input as pieces of UTF-8. */
export async function* bytesOf(input: Input): AsyncGenerator<Uint8Array, void> {
  const encoder = new TextEncoder();
  // The first half of a character that a cut between two strings has split.
  let held = "";
  for await (const chunk of chunksOf(input)) {
    if (typeof chunk !== "string" && !ArrayBuffer.isView(chunk)) throw new TypeError("A chunk must be a string or a Uint8Array");
    for (let at = 0; at < chunk.length; at += PIECE_LENGTH) {
      if (typeof chunk === "string") {
        const text = held + chunk.slice(at, at + PIECE_LENGTH);
        held = /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : "";
        yield encoder.encode(text.slice(0, text.length - held.length));
      } else {
        yield chunk.subarray(at, at + PIECE_LENGTH);
      }
    }
  }
  yield encoder.encode(held);
}

function chunksOf(input: Input): AsyncIterable<Chunk> | Iterable<Chunk> {
  if (typeof input === "string" || ArrayBuffer.isView(input)) return [input];
  if (input instanceof ArrayBuffer) return [new Uint8Array(input)];
  if (typeof input === "object" && input !== null) {
    // Not every browser can iterate over a web stream.
    if ("getReader" in input) return readAll(input);
    if (Symbol.asyncIterator in input || Symbol.iterator in input) return input;
    if ("stream" in input) return readAll(input.stream());
  }
  throw new TypeError("The input must be a string, bytes, a Blob or a stream");
}

async function* readAll(stream: ChunkStream): AsyncGenerator<Chunk, void> {
  const reader = stream.getReader();
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      yield next.value ?? "";
    }
  } finally {
    // A stream that failed has already thrown its error from `read`.
    await reader.cancel().catch(() => {});
  }
}
