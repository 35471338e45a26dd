import { z } from "zod";
import { COMPUTE_RPCS } from "./engine/compute.ts";
import { DISRUPTION_TYPES } from "./engine/events.ts";
import type { SimResult, Simulator } from "./index.ts";
import { rpcs } from "./protocol/descriptor.ts";
import { isMessage } from "./protocol/json.ts";
import { Code, type Result } from "./protocol/status.ts";

export interface Route {
  verb: string;
  /** The pattern's named groups are the route's parameters. */
  pattern: RegExp;
  /** The request's fields come in the URL or as a form, and join the parameters. */
  form?: boolean;
  handle: (sim: Simulator, parameters: Record<string, string>, body: unknown) => Result<unknown>;
}

export function badRequest(message: string): SimResult {
  return { ok: false, code: Code.invalid, message };
}

/** Turns a google.api.http template, such as /v1/{name=projects/*}:verb, into a pattern. */
function templatePattern(template: string): RegExp {
  const source = template.replace(/\{(\w+)(?:=([^}]+))?\}/g, (_, field: string, shape: string = "*") => {
    // A project id may hold a colon; in any later segment a colon starts the verb.
    const segments = shape
      .replace("projects/*", "projects/[^/]+")
      .replaceAll("*", field === "project_id" ? "[^/]+" : "[^/:]+");
    return `(?<${field.replace(/_(\w)/g, (_match, letter: string) => letter.toUpperCase())}>${segments})`;
  });
  return new RegExp(`^${source}$`);
}

function apiRoutes(): Route[] {
  return [...rpcs().values()].flatMap(({ name, routes }) =>
    routes.map(({ verb, template }) => ({
      verb,
      pattern: templatePattern(template),
      handle: (sim, parameters, body) => {
        if (!isMessage(body)) return badRequest("Invalid JSON payload received. The body must be an object.");
        // The path names the resource, whatever the body says.
        const { name: _name, parent: _parent, ...fields } = body;
        return sim.call(name, { ...fields, ...parameters }, { via: "rest" });
      },
    })),
  );
}

const GROUPS = "^/compute/v1/(?<name>projects/(?<project>[^/]+)/zones/(?<zone>[^/]+)/instanceGroupManagers";

const COMPUTE_ROUTES: Route[] = [
  { verb: "GET", pattern: new RegExp(`${GROUPS}/[^/]+)$`), handle: (sim, { name = "" }) => sim.instanceGroup(name) },
  {
    verb: "GET",
    pattern: new RegExp(`${GROUPS})$`),
    handle: (sim, { project = "", zone = "" }) => sim.instanceGroups(project, zone),
  },
  {
    verb: "GET",
    pattern: new RegExp("^/compute/v1/(?<name>projects/[^/]+/zones/[^/]+/machineTypes/[^/]+)$"),
    handle: (sim, { name = "" }) => sim.machineType(name),
  },
  {
    verb: "GET",
    pattern: new RegExp("^/compute/v1/(?<name>projects/[^/]+/regions/[^/]+)$"),
    handle: (sim, { name = "" }) => sim.region(name),
  },
];

const MONITORING_ROUTES: Route[] = ["GET", "POST"].map((verb) => ({
  verb,
  pattern: new RegExp("^/v1/projects/(?<project>[^/]+)/location/global/prometheus/api/v1/query$"),
  form: true,
  handle: (sim, { project = "", query = "" }) => sim.queryMetrics(project, query),
}));

const bulletinQuery = z.object({
  resourceNames: z.tuple([z.string().startsWith("projects/")]),
  filter: z.string().includes("SecurityBulletinEvent", "The simulator keeps only the entries of security bulletins"),
});

const ADVICE_ROUTES: Route[] = [
  {
    verb: "GET",
    pattern:
      /^\/v1\/(?<parent>projects\/[^/]+\/locations\/[^/]+)\/insightTypes\/google\.container\.DiagnosisInsight\/insights$/,
    handle: (sim, { parent = "" }) => sim.insights(parent),
  },
  {
    verb: "POST",
    pattern: /^\/v2\/entries:list$/,
    handle: (sim, _, body) => {
      const { data, error } = bulletinQuery.safeParse(body);
      return error
        ? badRequest(z.prettifyError(error))
        : sim.loggedBulletins(
            data.resourceNames[0].slice("projects/".length),
            /timestamp ?>= ?"([^"]+)"/.exec(data.filter)?.[1],
          );
    },
  },
];

function control<Body>(
  verb: string,
  name: string,
  schema: z.ZodType<Body>,
  act: (sim: Simulator, body: Body) => Result<unknown> | void,
): Route {
  return {
    verb,
    pattern: new RegExp(`^/_sim/${name}$`),
    handle: (sim, _, body) => {
      const parsed = schema.safeParse(body);
      return parsed.success
        ? (act(sim, parsed.data) ?? { ok: true, response: {} })
        : badRequest(z.prettifyError(parsed.error));
    },
  };
}

const nothing = z.strictObject({});
const resource = z.string().startsWith("projects/", "Expected a full name, such as projects/P/locations/L/clusters/C");
const isMethod = (rpc: string): boolean => rpcs().has(rpc) || COMPUTE_RPCS.some((name) => name === rpc);
const fault = z
  .strictObject({
    rpc: z.string().refine((rpc) => rpc === "*" || isMethod(rpc), 'Expected "*" or a method, such as "SetLabels"'),
    times: z.int().positive().default(1),
    code: z.int().min(1).max(16).optional(),
    message: z.string().optional(),
    effect: z.enum(["ignore", "lose-reply", "stockout", "fail"]).optional(),
    resource: resource.optional(),
  })
  .refine(
    ({ rpc, effect }) => !effect || effect === "lose-reply" || rpc === "*" || !isMethod(rpc) || rpcs().get(rpc)?.write,
    "That effect needs a write",
  );

const bulletin = z.strictObject({
  bulletinId: z.string().min(1),
  patchedVersions: z.array(z.string().regex(/^\d+\.\d+\.\d+/)).min(1),
  severity: z.enum(["Low", "Medium", "High", "Critical"]).optional(),
  affects: z.enum(["controlPlane", "nodes"]).optional(),
  cveIds: z.array(z.string()).optional(),
  briefDescription: z.string().optional(),
  manualStepsRequired: z.boolean().optional(),
});
const deprecation = z.strictObject({
  resource,
  removedIn: z
    .string()
    .regex(/^1\.\d\d$/)
    .nullable(),
  subtype: z.string().optional(),
  api: z.string().optional(),
  userAgent: z.string().optional(),
});
const conditions = z.strictObject({
  resource,
  conditions: z.array(z.strictObject({ code: z.string(), message: z.string() })),
});
const api = z.strictObject({ project: z.string(), api: z.enum(["recommender", "logging"]), enabled: z.boolean() });
const workloads = z.strictObject({ resource, items: z.array(z.looseObject({ kind: z.string() })).nullable() });

const CONTROL_ROUTES: Route[] = [
  control("GET", "calls", nothing, (sim) => ({ ok: true, response: sim.calls() })),
  control("DELETE", "calls", nothing, (sim) => sim.clearCalls()),
  control("POST", "faults", fault, (sim, body) => sim.injectFault(body)),
  control("DELETE", "faults", nothing, (sim) => sim.clearFaults()),
  control("POST", "upgrade", z.strictObject({ resource, routine: z.boolean().optional() }), (sim, body) =>
    sim.upgrade(body.resource, body.routine),
  ),
  control("POST", "conditions", conditions, (sim, body) => sim.setConditions(body.resource, body.conditions)),
  control("POST", "autoscale", z.strictObject({ resource, nodeCount: z.int() }), (sim, body) =>
    sim.autoscale(body.resource, body.nodeCount),
  ),
  control("POST", "disrupt", z.strictObject({ resource, type: z.enum(DISRUPTION_TYPES).optional() }), (sim, body) =>
    sim.disrupt(body.resource, body.type),
  ),
  control("POST", "metrics", z.strictObject({ contains: z.string(), value: z.number().nullable() }), (sim, body) =>
    sim.setMetric(body.contains, body.value),
  ),
  control("POST", "workloads", workloads, (sim, body) => sim.setWorkloads(body.resource, body.items)),
  control("POST", "bulletin", bulletin, (sim, body) => sim.publishBulletin(body)),
  control("POST", "end-of-support", z.strictObject({ resource }), (sim, body) =>
    sim.announceEndOfSupport(body.resource),
  ),
  control("POST", "deprecation", deprecation, (sim, body) => sim.reportDeprecation(body)),
  control("POST", "api", api, (sim, body) => sim.setApi(body.project, body.api, body.enabled)),
  control("POST", "restore-capacity", nothing, (sim) => sim.restoreCapacity()),
  control("POST", "read-lag", z.strictObject({ ms: z.int().nonnegative() }), (sim, { ms }) => sim.setReadLag(ms)),
];

export function allRoutes(): Route[] {
  return [...apiRoutes(), ...COMPUTE_ROUTES, ...MONITORING_ROUTES, ...ADVICE_ROUTES, ...CONTROL_ROUTES];
}
