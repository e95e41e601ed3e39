// What the page's benchmark runs inside the page. Each function is sent there alone.

/**
 * Resolves once a file has been chosen and every view has shown it. Times are in seconds since the choice.
 * @returns {Promise<{ picture: number, opened: number, ready: number, longestTask: number, status: string }>}
 */
export async function watchLoad() {
  const start = await new Promise((resolve) => addEventListener("change", () => resolve(performance.now()), { capture: true, once: true }));
  let longestTask = 0;
  new PerformanceObserver((tasks) => tasks.getEntries().forEach(({ duration }) => (longestTask = Math.max(longestTask, duration / 1000)))).observe({ type: "longtask" });
  const shown = async (/** @type {string[]} */ ...selectors) => {
    while (!selectors.every((selector) => document.querySelector(selector))) {
      if (document.querySelector("[role=alert]")) throw new Error(document.querySelector("[role=alert]")?.textContent ?? "");
      await new Promise((resolve) => {
        const observer = new MutationObserver(() => resolve(observer.disconnect()));
        observer.observe(document.body, { subtree: true, childList: true, attributes: true });
      });
    }
    return (performance.now() - start) / 1000;
  };
  const picture = await shown("canvas[aria-label^='The whole log']");
  const opened = await shown("canvas[aria-label^=Swimlane]", "[role=option]");
  const views = { Waterfall: [], Flame: [], Requests: [".request-table tbody tr"], "Start-up": [".document > *"] };
  let ready = opened;
  for (const [name, parts] of Object.entries(views)) {
    [...document.querySelectorAll("button")].find((tab) => tab.role === "tab" && tab.textContent === name)?.click();
    ready = await shown(...parts, ...(name === "Start-up" ? [] : [`canvas[aria-label^=${name}]`]));
  }
  return { picture, opened, ready, longestTask, status: document.querySelector("[role=status]")?.textContent ?? "" };
}

/** Reads the next file that is chosen, and does nothing with it. Resolves to the seconds that this took. */
export async function onlyRead() {
  const input = document.body.appendChild(Object.assign(document.createElement("input"), { type: "file" }));
  await new Promise((resolve) => input.addEventListener("change", resolve));
  const [start, reader] = [performance.now(), input.files?.[0]?.stream().getReader({ mode: "byob" })];
  for (let buffer = new ArrayBuffer(4 << 20); ; ) {
    const { done, value } = (await reader?.read(new Uint8Array(buffer))) ?? {};
    if (done || !value) return (performance.now() - start) / 1000;
    buffer = value.buffer;
  }
}

/**
 * Times a query from the end of the pause that follows typing until its count is shown, and the open
 * view and the overview have been drawn again.
 * @param {string} query
 * @returns {Promise<{ first: number, all: number, tally: string }>}
 */
export async function timeQuery(query) {
  const box = /** @type {HTMLInputElement} */ (document.querySelector("[role=searchbox]"));
  const tally = () => document.querySelector(".tally")?.textContent ?? "";
  const until = (/** @type {RegExp} */ wanted) =>
    new Promise((resolve) => {
      const observer = new MutationObserver(() => wanted.test(tally()) && resolve((observer.disconnect(), performance.now())));
      observer.observe(document.body, { subtree: true, characterData: true, childList: true });
    });
  const type = (/** @type {string} */ text) => Object.assign(box, { value: text }).dispatchEvent(new Event("input", { bubbles: true }));
  if (tally()) await Promise.all([until(/^$/), type("")]);
  await new Promise((resolve) => setTimeout(resolve, 1000));

  // Painting starts by clearing the canvas, and is over before the next microtask.
  const painted = new Map([...document.querySelectorAll("main canvas")].map((canvas) => [canvas, NaN]));
  for (const canvas of painted.keys()) {
    const context = /** @type {CanvasRenderingContext2D} */ (/** @type {HTMLCanvasElement} */ (canvas).getContext("2d"));
    const { clearRect } = CanvasRenderingContext2D.prototype;
    context.clearRect = (...area) => (clearRect.apply(context, area), queueMicrotask(() => painted.set(canvas, performance.now())));
  }
  let start = NaN;
  const { setTimeout: original } = window;
  const noted = (/** @type {() => void} */ run, /** @type {number} */ delay) => original(() => ((start ||= performance.now()), run()), delay);
  Object.assign(window, { setTimeout: noted });
  const [first, counted] = await Promise.all([until(/so far|match$/), until(/match$/), type(`${query} `)]);
  Object.assign(window, { setTimeout: original });
  do await new Promise((resolve) => setTimeout(resolve, 500));
  while (![...painted.values()].every((time) => time > counted));
  return { first: (first - start) / 1000, all: (Math.max(counted, ...painted.values()) - start) / 1000, tally: tally() };
}

/** The size of the wasm heap of the page or worker in which it runs. */
export const heapBytes = "wasm_bindgen.initSync({}).memory.buffer.byteLength";
