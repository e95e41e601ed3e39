// Finds a Chromium for the tests and benchmarks. As a script, exits with 1 when there is none.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "@playwright/test";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
const ON_MACOS = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome";

/** @returns {string | undefined} */
export function findChromium() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const onPath = NAMES.flatMap((name) => folders.map((folder) => join(folder, name)));
  return [process.env.CHROMIUM ?? "", ...onPath, ON_MACOS, chromium.executablePath()].find(existsSync);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  process.exitCode = findChromium() ? 0 : 1;
}
