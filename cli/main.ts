#!/usr/bin/env node
import { messageOf } from "../shared/api/core/errors.ts";
import { EXIT } from "./io/context.ts";
import { hostContext } from "./io/host.ts";
import { openOutputs } from "./io/outputs.ts";
import { styled } from "./io/terminal.ts";
import { run } from "./program.ts";

const outputs = openOutputs();
const context = hostContext(outputs);
const report = (message: string): void => context.terminal.say([styled("red", "error: "), message]);

// The timers of `gker dev` write to the state file, and fail when the disk is full. The state survives this exit.
process.on("uncaughtException", (error) => {
  report(messageOf(error));
  process.exit(EXIT.failed);
});

const code = await run(context, process.argv.slice(2));
const lost = await outputs.flush();
if (lost) {
  report(`${lost} The output is incomplete; whatever the command stored is kept.`);
  await outputs.flush();
}
// A Firestore read that was abandoned at its deadline would keep the process alive.
process.exit(lost ? EXIT.failed : code);
