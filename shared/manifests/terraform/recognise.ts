/** Tells Terraform's files from manifests. No message quotes a file, since each may hold secrets. */
import { isObject, type JsonObject } from "../../spec/json.ts";
import { LIMITS } from "../../spec/limits.ts";

const PULL = "`terraform state pull > state.json`";
const SHOW = "`terraform show -json PLAN > plan.json`";

export const FAULTS = {
  code: `this is Terraform code, whose values are known only once it has run; run ${PULL} and pass that file`,
  savedPlan: `it is a zip file, such as a saved Terraform plan; run ${SHOW} and pass that file`,
  planLog: `this is the log of \`terraform plan -json\`, which has no values; run \`terraform plan -out=PLAN\`, then ${SHOW}`,
  empty: `this Terraform state is empty; check \`terraform workspace show\`, and run ${PULL} in the folder that manages the clusters`,
  backend: `this file only names Terraform's backend; run ${PULL} and pass that file`,
  encrypted: "this state is encrypted; run `tofu show -json > state.json` and pass that file",
  old: `this state is in the format of Terraform 0.11; run \`terraform refresh\` with 0.12 or later, then ${PULL}`,
  newer: "this Terraform format is newer than this release reads, which is state version 4 and `show -json` 1.x",
  errored: "this plan ended in an error, so it may lack resources; mend that and plan again, or pass the state",
  broken: `this Terraform file is cut short, or has other text around its JSON; run ${PULL} or ${SHOW} again, with no wrapper that prints as well`,
  size: `the limit on a Terraform file is ${LIMITS.terraformBytes / 2 ** 20} MiB`,
  values: `the limit on values in a Terraform file is ${LIMITS.terraformValues}`,
  keys: `the limit on keys in a Terraform file is ${LIMITS.terraformKeys}`,
  members: `the limit on members in one map or list of a cluster or pool is ${LIMITS.terraformMembers}`,
  settings: `the limit on values in the clusters and pools of a Terraform file is ${LIMITS.terraformSettings}`,
  malformed: `this Terraform file has a resource that Terraform cannot have written; run ${PULL} again`,
};

const CODE_FILE = /\.(tf|tofu)(\.json)?$/i;
/** The first line of a top-level block. In YAML it could only be plain text, which is no manifest. */
const CODE_BLOCK = /^((resource|data) +"[\w-]+" +"[\w-]+"|(module|provider|variable) +"[\w-]+"|terraform|locals) *\{/m;
const OWN_KEY = /"(terraform_version|format_version|lineage)"\s*:/;
const OPENING = /^\ufeff?\{\s*"(version"\s*:\s*\d+\s*,\s*"(terraform_version|serial)|format_version)"/m;
const LOG_LINE = /^\ufeff?\{"@level":.*"@module":"(terraform|tofu)\.ui"/;

export const isCodeFile = (file: string): boolean => CODE_FILE.test(file);
export const isStateFile = (file: string): boolean => /\.tfstate$/i.test(file);
export const isSavedPlan = (start: string): boolean => start.startsWith("PK\x03\x04");

/** Whether a file that starts so may be as large as a Terraform file. */
export const mayBeTerraform = (start: string): boolean => /^\s*\{/.test(start) && OWN_KEY.test(start);

/** A flood of small values would fill the heap, so they are counted before they are parsed. */
function hasMoreThan(limit: number, sign: RegExp, text: string): boolean {
  for (let count = 0; sign.test(text); count++) if (count >= limit) return true;
  return false;
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text.trimStart());
  } catch {
    return undefined;
  }
}

function formatFault(root: JsonObject): string | undefined {
  if ("encrypted_data" in root) return FAULTS.encrypted;
  if (typeof root.format_version === "string") {
    if (!/^[01]\./.test(root.format_version)) return FAULTS.newer;
    return root.errored ? FAULTS.errored : undefined;
  }
  if ("backend" in root) return FAULTS.backend;
  return root.version === 4 ? undefined : Number(root.version) > 4 ? FAULTS.newer : FAULTS.old;
}

const isTerraform = (root: JsonObject): boolean =>
  !("kind" in root) &&
  (typeof root.format_version === "string" || ("version" in root && "terraform_version" in root) || "lineage" in root);

export type Recognised = { root: JsonObject } | { fault: string };

function recogniseJson(text: string): Recognised | undefined {
  if (Buffer.byteLength(text) > LIMITS.terraformBytes) return { fault: FAULTS.size };
  if (hasMoreThan(LIMITS.terraformValues, /[,[{]/g, text)) return { fault: FAULTS.values };
  if (hasMoreThan(LIMITS.terraformKeys, /"\s*:/g, text)) return { fault: FAULTS.keys };
  const root = parsed(text);
  if (root === undefined) return OPENING.test(text) ? { fault: FAULTS.broken } : undefined;
  if (!isObject(root) || !isTerraform(root)) return undefined;
  const fault = formatFault(root);
  return fault ? { fault } : { root };
}

/** Nothing for a file that is not Terraform's. */
export function recognise(file: string, text: string): Recognised | undefined {
  if (isCodeFile(file) || CODE_BLOCK.test(text)) return { fault: FAULTS.code };
  if (isSavedPlan(text)) return { fault: FAULTS.savedPlan };
  if (isStateFile(file) && text.trim() === "") return { fault: FAULTS.empty };
  if (LOG_LINE.test(text)) return { fault: FAULTS.planLog };
  return OWN_KEY.test(text) ? recogniseJson(text) : undefined;
}
