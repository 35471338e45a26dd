import { Argument } from "commander";
import * as flags from "./flags.ts";
import { looking } from "./looking.ts";
import type { CommandRow } from "./row.ts";
import { declaring, moving } from "./specs.ts";
import { rolling, steering } from "./steering.ts";

const running = (): CommandRow[] => [
  {
    name: "dev",
    about: "Run the whole system on this machine, with simulated GKE",
    options: [
      flags.fileFlag(),
      ...flags.manifestFlags(),
      flags.liveFlag("seed the simulator from"),
      ...flags.devFlags(),
      flags.timeoutFlag(),
    ],
    examples: ["dev -f clusters/", "dev -f clusters/ --live live.json --exit-when-settled"],
    load: async () => (await import("../verbs/dev.ts")).dev,
  },
  {
    name: "ui",
    about: "Serve the console: the fleet on a web page, on this machine",
    options: flags.uiFlags(),
    examples: ["ui", "ui --host-project acme-ops --read-only"],
    load: async () => (await import("../verbs/ui.ts")).ui,
  },
  {
    name: "doctor",
    about: "Check a deployment, and say what to mend",
    options: [flags.timeoutFlag("90s")],
    examples: ["doctor --host-project acme-ops"],
    load: async () => (await import("../verbs/doctor.ts")).doctor,
  },
  {
    name: "completion",
    about: "Print a script that completes commands in a shell",
    argument: new Argument("<shell>", "the shell").choices(["bash", "zsh"]),
    options: [],
    examples: ["completion bash > ~/.local/share/bash-completion/completions/gker", "completion zsh > ~/.zfunc/_gker"],
    load: async (program) => (await import("../verbs/completion.ts")).completion(program),
  },
];

/** The commands, by their headings in the help. */
export const commandGroups = (): Record<string, CommandRow[]> => ({
  "Declare:": declaring(),
  "Look:": looking(),
  "Steer:": [...steering(), ...rolling()],
  "Move in and out:": moving(),
  "Run:": running(),
});
