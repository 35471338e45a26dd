/** CEL's `matches` is RE2, which never backtracks. The library's own is JavaScript's, which may never end. */
import { createRequire } from "node:module";
import { Script } from "node:vm";
import type { RE2JS } from "re2js";
import { spend, STEPS } from "./budget.ts";

type Matcher = (text: string) => boolean;

/** Few commands meet a pattern, and the engine takes a while to load. */
const engine = (): typeof RE2JS => createRequire(import.meta.url)("re2js").RE2JS;

const BACKTRACKING_MS = 250;

/** Lookarounds and backreferences are not RE2. Their match runs as a script, since a timeout can stop only a script. */
function backtracking(pattern: RegExp): Matcher {
  const script = new Script("pattern.test(text)");
  return (text) => {
    spend(STEPS / 1000);
    try {
      return script.runInNewContext({ pattern, text }, { timeout: BACKTRACKING_MS });
    } catch {
      spend(Infinity);
      return false;
    }
  };
}

function compile(pattern: string): Matcher {
  try {
    const compiled = engine().compile(pattern);
    return (text) => {
      spend((compiled.programSize() * text.length) >> 4);
      return compiled.test(text);
    };
  } catch {
    return backtracking(RegExp(pattern));
  }
}

const matchers = new Map<string, Matcher>();

/** Throws for a pattern that neither engine takes. */
export function matcherOf(pattern: string): Matcher {
  if (matchers.size > 1000) matchers.clear();
  const matcher = matchers.get(pattern) ?? compile(pattern);
  matchers.set(pattern, matcher);
  return matcher;
}

export function matches(text: string, pattern: string): boolean {
  // An expression can make up a new pattern in each turn of a loop.
  if (!matchers.has(pattern)) spend(STEPS / 1000 + pattern.length * 10);
  return matcherOf(pattern)(text);
}
