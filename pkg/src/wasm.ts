import instantiate from "../wasm/klogscope.js";

/** What is needed of Node's `process`. Asking it for a module keeps bundlers from following along. */
interface NodeProcess {
  getBuiltinModule?(name: "node:fs"): { readFileSync(url: URL): Uint8Array };
}

let loading: Promise<unknown> | undefined;

/**
 * Loads the parser. The other functions do so themselves: call this first only to give the wasm
 * file's address or its bytes, where a bundler has moved it.
 */
export async function init(wasm?: string | Uint8Array | ArrayBuffer): Promise<void> {
  loading ??= instantiate({ module_or_path: wasm ?? besideThisFile() }).catch((error: unknown) => {
    loading = undefined;
    throw error;
  });
  await loading;
}

function besideThisFile(): URL | Uint8Array {
  const url = new URL("../wasm/klogscope_bg.wasm", import.meta.url);
  const { process } = globalThis as { process?: NodeProcess };
  return (url.protocol === "file:" && process?.getBuiltinModule?.("node:fs").readFileSync(url)) || url;
}
