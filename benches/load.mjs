// Times the command line and the page beside a regex parser, on the same log in the same run.
// usage: node benches/load.mjs [LOG]     Without a log, grows the sample to 100 MB.
import { execFileSync } from "node:child_process";
import { mkdirSync, statSync } from "node:fs";
import { cpus } from "node:os";
import { chromium } from "@playwright/test";
import { findChromium } from "../scripts/chromium.mjs";
import { serve } from "../scripts/serve.mjs";
import { grow } from "./grow.mjs";

const ROUNDS = 5;

/** @typedef {{ seconds: number, counts: string, longestPause?: number }} Run */

/**
 * @param {string} program
 * @param {string[]} args
 * @returns {Run}
 */
function runProgram(program, args) {
  const start = performance.now();
  const { entries, traces } = JSON.parse(execFileSync(program, args, { encoding: "utf8", stdio: "pipe" }));
  return { seconds: (performance.now() - start) / 1000, counts: `${entries} entries · ${traces} traces` };
}

/**
 * Runs in the page: measures from the choice of a file until the swimlane and the log list show,
 * and the longest that the page went without a frame meanwhile.
 * @returns {Promise<Run>}
 */
function watchLoad() {
  return new Promise((resolve) => {
    const begin = () => {
      const start = performance.now();
      let [previous, longestPause] = [start, 0];
      const frame = () => {
        const now = performance.now();
        [previous, longestPause] = [now, Math.max(longestPause, now - previous)];
        if (!document.querySelector("canvas[aria-label^=Swimlane]") || !document.querySelector("[role=option]")) {
          return void requestAnimationFrame(frame);
        }
        const counts = document.querySelector("[role=status]")?.textContent?.replaceAll(",", "") ?? "";
        resolve({ seconds: (now - start) / 1000, counts, longestPause });
      };
      frame();
    };
    addEventListener("change", begin, { capture: true, once: true });
  });
}

/**
 * @param {string} url
 * @param {string} log
 * @returns {Promise<Run>}
 */
async function runPage(url, log) {
  const browser = await chromium.launch({ executablePath: findChromium() });
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.goto(url, { waitUntil: "networkidle" });
  const run = page.evaluate(watchLoad);
  await page.setInputFiles("input[type=file]", log);
  return run.finally(() => browser.close());
}

/** @param {Run[]} runs */
const median = (runs) => runs.map((run) => run.seconds).sort((a, b) => a - b)[runs.length >> 1] ?? NaN;

const log = process.argv[2] ?? "target/bench/traces-100mb.log";
if (!process.argv[2]) {
  mkdirSync("target/bench", { recursive: true });
  grow("assets/sample.log", log, 100);
}

const site = await serve(0, "/");
/** @type {{ name: string, run: () => Run | Promise<Run>, runs: Run[] }[]} */
const contenders = [
  { name: "baseline.mjs", run: () => runProgram(process.execPath, ["benches/baseline.mjs", log]), runs: [] },
  { name: "klogscope summary", run: () => runProgram("target/release/klogscope", ["summary", "--json", log]), runs: [] },
  { name: "the page, in Chromium", run: () => runPage(site.url, log), runs: [] },
];
// Taking turns spreads any change in the machine's load over all of them.
for (let round = 0; round < ROUNDS; round++) {
  for (const { run, runs } of contenders) runs.push(await run());
}
site.close();

const everyRun = contenders.flatMap(({ runs }) => runs);
const counts = new Set(everyRun.map((run) => run.counts));
if (counts.size !== 1) throw new Error(`The contenders disagree about the log: ${[...counts].join("; ")}`);

console.log(`\n${Math.round(statSync(log).size / 1e6)} MB, ${[...counts]}; median of ${ROUNDS} on ${cpus().length} × ${cpus()[0]?.model}`);
const baseline = median(contenders[0]?.runs ?? []);
for (const { name, runs } of contenders) {
  console.log(`  ${name.padEnd(24)}${median(runs).toFixed(2)} s   ${(baseline / median(runs)).toFixed(1)}× the baseline's speed`);
}
console.log(`  Longest time between two frames while loading: ${Math.round(Math.max(...everyRun.map((run) => run.longestPause ?? 0)))} ms`);
