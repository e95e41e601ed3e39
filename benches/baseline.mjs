// What a plain JavaScript viewer would do: a regex per line, an object per record, all in memory.
// usage: node baseline.mjs LOG
import { once } from "node:events";
import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";

const HEADER = /^([IWEF])(\d\d)(\d\d) (\d\d):(\d\d):(\d\d)\.(\d{6}) +(\d+) ([^:]+):(\d+)\] (.*)$/;
const TRACE = /^Trace\[(\d+)\]: "([^"]*)" (.*) \(([^()]*)\) \(total time: (\d+)ms\):$/;
const STEP = /^Trace\[(\d+)\]: ( *)(---|\[)"([^"]*)"(.*?) (\d+)ms \(([\d:.]+)\)/;

/** @type {object[]} */
const records = [];
/** @type {{ steps: object[], [field: string]: unknown }[]} */
const traces = [];

/** @param {string} line */
function read(line) {
  const header = HEADER.exec(line);
  if (header) {
    const [, level, month, day, hour, minute, second, micros, pid, file, number, message = ""] = header;
    const time = Date.UTC(2026, Number(month) - 1, Number(day), Number(hour), Number(minute), Number(second)) * 1000 + Number(micros);
    records.push({ level, time, pid: Number(pid), file, line: Number(number), message });
    const trace = message.startsWith("Trace[") && TRACE.exec(message);
    if (trace) traces.push({ id: Number(trace[1]), name: trace[2], fields: trace[3], start: trace[4], ms: Number(trace[5]), steps: [] });
    return;
  }
  const step = STEP.exec(line);
  if (step) traces.at(-1)?.steps.push({ depth: step[2]?.length, name: step[4], fields: step[5], ms: Number(step[6]), at: step[7] });
}

await once(createInterface({ input: createReadStream(process.argv[2] ?? "") }).on("line", read), "close");
console.log(JSON.stringify({ entries: records.length, traces: traces.length }));
