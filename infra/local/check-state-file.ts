/** The child process that reads a state file through. A damaged file may crash it. */
import { check } from "./state-file.ts";

await check(process.argv[2] ?? "");
