// A user's program, which the package test type-checks and runs against the installed package.
import { createReadStream } from "node:fs";
import { type Child, entries, parse } from "klogscope";

const steps = (children: Child[]): number => children.reduce((sum, child) => sum + (child.kind === "span" ? steps(child.children) : 1), 0);

let [entryCount, stepCount] = [0, 0];
for await (const entry of entries(createReadStream("apiserver.log"))) {
  entryCount += 1;
  stepCount += steps(entry.trace?.children ?? []);
  // @ts-expect-error: a severity is one of four words
  if (entry.severity === "debug") throw new Error("unreachable");
}

const { requests } = await parse(new Blob([await new Response(createReadStream("apiserver.log")).text()]), { tz: "UTC" });
const [slowest] = requests.sort((a, b) => b.duration_us - a.duration_us);
console.log(`${entryCount} entries, ${stepCount} steps, slowest: ${slowest.client} ${slowest.duration_us}`);
