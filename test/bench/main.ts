/** `npm run bench`. docs/dev/performance.md says what each figure includes. */
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Command, Option } from "commander";
import { duration, type Figure } from "./figures.ts";
import { createLab, createScope, type Lab, ROOT } from "./lab.ts";
import { canIsolate, isolated } from "./processes.ts";
import { tablesOf, writePage } from "./report.ts";
import { burst } from "./rows/burst.ts";
import { coldStart } from "./rows/cold-start.ts";
import { fleetPage } from "./rows/console.ts";
import { create } from "./rows/create.ts";
import { drift } from "./rows/drift.ts";
import { halt } from "./rows/halt.ts";
import { inventory } from "./rows/inventory.ts";
import { latency } from "./rows/latency.ts";
import { oldRollouts } from "./rows/old-rollouts.ts";
import { rest } from "./rows/rest.ts";
import { memory, scale } from "./rows/scale.ts";
import { slow } from "./rows/slow.ts";
import { templates } from "./rows/templates.ts";
import { rolloutCpu, serial, waves } from "./rows/waves.ts";
import { wide } from "./rows/wide.ts";
import { workloads } from "./rows/workloads.ts";

/** In the order in which they run: `latency` edits the fleet that `drift` expects to find unchanged. */
const ROWS: Record<string, (lab: Lab, own: Lab["own"]) => Promise<Figure[]>> = {
  drift,
  create,
  slow,
  latency,
  halt,
  "cold-start": coldStart,
  scale,
  memory,
  burst,
  waves,
  serial,
  "rollout-cpu": rolloutCpu,
  "old-rollouts": oldRollouts,
  templates,
  workloads,
  inventory,
  console: fleetPage,
  rest,
  wide,
};

/** The last full-size figures of each row, so that one row can be measured again and written with the others. */
const SAVED = join(ROOT, "build/bench.json");

const program = new Command("npm run bench --")
  .addOption(new Option("--only <row...>", "measure only these rows").choices(Object.keys(ROWS)))
  .option("--write", "rewrite the figures and the chart of docs/dev/performance.md")
  .addOption(new Option("--small", "a tenth of every fleet, to try the benchmark itself").conflicts("write"))
  .parse();
const { only, write, small } = program.opts<{ only?: string[]; write?: boolean; small?: boolean }>();

if (!process.env.GKER_BENCH_ISOLATED && canIsolate()) {
  const env = { ...process.env, GKER_BENCH_ISOLATED: "1" };
  process.exit(spawnSync(...isolated(process.execPath, process.argv.slice(1)), { env, stdio: "inherit" }).status ?? 1);
}

const saved: Record<string, Figure[]> = existsSync(SAVED) ? JSON.parse(readFileSync(SAVED, "utf8")) : {};
const chosen = Object.entries(ROWS).filter(([name]) => only?.includes(name) ?? true);
const unknown = Object.keys(ROWS).filter((name) => only && !only.includes(name) && !saved[name]);
if (write && unknown.length > 0) program.error(`error: --write also needs figures for ${unknown.join(", ")}`);

const lab = createLab(small ? 0.1 : 1);
const measured: Figure[] = [];
for (const [name, measure] of chosen) {
  const [started, scope] = [performance.now(), createScope()];
  try {
    saved[name] = await measure(lab, scope.own);
    measured.push(...saved[name]);
    const figures = saved[name]
      .map(({ ours }) => ours)
      .filter(Boolean)
      .join("; ");
    console.error(`Measured ${name} in ${duration(performance.now() - started)}: ${figures}`);
  } catch (error) {
    console.error(`Could not measure ${name}:`, error);
    delete saved[name];
    process.exitCode = 1;
  }
  await scope.close();
}
await lab.close();

console.log(Object.values(tablesOf(measured)).filter(Boolean).join("\n\n"));
if (!small) {
  mkdirSync(dirname(SAVED), { recursive: true });
  writeFileSync(SAVED, JSON.stringify(saved));
}
if (write && !process.exitCode) writePage(Object.keys(ROWS).flatMap((name) => saved[name] ?? []));
