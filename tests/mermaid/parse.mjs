// Reads one diagram a line, as a JSON string, and answers each with its fault or null.
import { createInterface } from "node:readline";
import { JSDOM } from "jsdom";

// Mermaid looks for a DOM as it loads.
const { window } = new JSDOM();
Object.assign(globalThis, { window, document: window.document });
const mermaid = (await import("mermaid")).default;

for await (const line of createInterface({ input: process.stdin })) {
  const fault = await mermaid.parse(JSON.parse(line)).then(() => null, String);
  console.log(JSON.stringify(fault));
}
