/** The expression that is evaluated in place of a rule's own: with its budget, RE2, and a `has()` that knows messages. */
import type { ASTNode } from "@marcbachmann/cel-js";

/** The first argument of these macros is the name of a variable. */
export const LOOPS = ["all", "exists", "exists_one", "filter", "map"];

/** `presenceTests` are the `has()` of a message's field, which the library would always find set. */
export function rewrite(source: string, root: ASTNode, presenceTests: Set<ASTNode>): string {
  const charged = (node: ASTNode): string => `charge(${print(node)})`;
  const all = (nodes: ASTNode[]): string => nodes.map(charged).join(", ");
  // The library wants a chain of fields as it is, within `has()` and after `.?`.
  const holder = (node: ASTNode): string => (["id", ".", ".?"].includes(node.op) ? print(node) : charged(node));

  function printCall(node: Extract<ASTNode, { op: "call" }>): string {
    const [name, args] = node.args;
    const [tested] = args;
    if (name !== "has" || !tested) return `${name}(${all(args)})`;
    return presenceTests.has(node) && tested.op === "."
      ? `isSet(${print(tested.args[0])}, "${tested.args[1]}")`
      : `has(${print(tested)})`;
  }

  function printMethod([name, receiver, args]: Extract<ASTNode, { op: "rcall" }>["args"]): string {
    if (name === "matches") return `matchesRe2(${all([receiver, ...args])})`;
    const [variable, ...rest] = args;
    const binds = variable && (LOOPS.includes(name) || name === "bind");
    const isNamespace = receiver.op === "id" && ["cel", "optional"].includes(receiver.args);
    return `${isNamespace ? print(receiver) : charged(receiver)}.${name}(${binds ? `${print(variable)}, ${all(rest)}` : all(args)})`;
  }

  function printPair(op: string, left: ASTNode, right: ASTNode): string {
    // A long chain stays flat, since the library limits the depth.
    const isChain = left.op === op && ["&&", "||"].includes(op);
    return `${isChain ? print(left) : charged(left)} ${op} ${charged(right)}`;
  }

  function print(node: ASTNode): string {
    switch (node.op) {
      case "value":
        return source.slice(node.start, node.end);
      case "id":
        return node.args;
      case ".":
      case ".?":
        return `${holder(node.args[0])}${node.op}${node.args[1]}`;
      case "[]":
      case "[?]":
        return `${charged(node.args[0])}${node.op.slice(0, -1)}${charged(node.args[1])}]`;
      case "call":
        return printCall(node);
      case "rcall":
        return printMethod(node.args);
      case "list":
        return `[${all(node.args)}]`;
      case "map":
        return `{${node.args.map((entry) => entry.map(charged).join(": ")).join(", ")}}`;
      case "?:":
        return `${charged(node.args[0])} ? ${charged(node.args[1])} : ${charged(node.args[2])}`;
      case "!_":
      case "-_":
        return `${node.op[0]}${charged(node.args)}`;
      default:
        return printPair(node.op, ...node.args);
    }
  }
  return print(root);
}
