import { Argument, type Command, type Option } from "commander";
import * as flags from "./flags.ts";
import type { Format, Verb } from "../io/context.ts";

export interface CommandRow {
  /** A verb, or one of `FAMILIES` and a verb. */
  name: string;
  about: string;
  takesNames?: boolean;
  /** The argument of a verb that takes no names. */
  argument?: Argument;
  options: Option[];
  /** What `-o` takes besides text, json and yaml. */
  formats?: Format[];
  examples: string[];
  /** A verb's code loads only when it runs, so that `--help` and the offline verbs start quickly. */
  load: (program: Command) => Promise<Verb>;
}

export const input = (): Option[] => [flags.fileFlag().makeOptionMandatory(), ...flags.manifestFlags()];

const NAME_HELP = "any number of names: cluster, cluster/pool or a full resource name; a cluster covers its pools";

export const argumentOf = ({ takesNames, argument }: CommandRow): Argument | undefined =>
  takesNames ? new Argument("[name...]", NAME_HELP) : argument;

export const optionsOf = ({ options, formats = [] }: CommandRow): Option[] => [
  ...options,
  flags.output("text", "json", "yaml", ...formats),
];
