/** Lets Google's packages be joined into a bundle. Loading their hundreds of files is most of a cold start. */
import type { Plugin } from "rolldown";

/** Generated message classes, 10 MB in all. The calls that we make go by `protos.json`, and use none of them. */
const UNUSED_CLASSES = [
  /@google-cloud\/(container|tasks|pubsub-api)\/build\/protos\/protos\.c?js$/,
  /google-gax\/build\/protos\/(iam_service|locations|operations)\.js$/,
];

/**
 * These packages look for files beside themselves, but only for .proto files, gRPC's admin services and pino's
 * transports.
 */
const NEVER_READ_BESIDE =
  /\/(google-gax\/build\/src\/grpc|grpc-js\/build\/src\/(channelz|orca)|pino\/lib\/transport|thread-stream\/index)\.js$/;

const DESCRIPTOR = /@google-cloud\/[^/]+\/build\/protos\/protos\.json$/;

/** A client builds every type in its descriptor before its first call, and half of those belong to beta APIs. */
const withoutBetaApis = (json: string): string =>
  JSON.stringify(JSON.parse(json), (key, value: unknown) => (/^v\dbeta\d$/.test(key) ? undefined : value));

const GKE_CLIENT = /@google-cloud\/container\/build\/src\/v1\/cluster_manager_client\.js$/;

/** GKE is called with our own codec on its client's connection, so that client needs the service's name and no type. */
function withoutGkeTypes(code: string): string {
  const descriptor = ["google", "container", "v1", "ClusterManager"].reduceRight<object>(
    (inner, name) => ({ nested: { [name]: inner } }),
    { methods: {} },
  );
  return code.replace('require("../../protos/protos.json")', JSON.stringify(descriptor));
}

/** Cloud Tasks' client reads its JSON files by paths that a bundler cannot follow. */
const withJsonRequired = (code: string): string =>
  code
    .replace("var dirname = __dirname;", "")
    .replaceAll(
      /\(0, _jsonHelper\.getJSON\)\(_path\["default"\]\.join\(dirname, ([^)]+)\)\)/g,
      (_, parts: string) => `require("./${parts.replaceAll("'", "").replaceAll(", ", "/")}")`,
    );

export const googlePackages: Plugin = {
  name: "google-packages",
  // Only the CommonJS build of Cloud Tasks can have its JSON files joined.
  resolveId(source, importer, { kind }) {
    const isTasks = source === "@google-cloud/tasks" && kind !== "require-call";
    return isTasks ? this.resolve(source, importer, { kind: "require-call" }) : undefined;
  },
  load: (id) => (UNUSED_CLASSES.some((path) => path.test(id)) ? "module.exports = {};" : undefined),
  transform(given, id) {
    if (!id.includes("/node_modules/")) return undefined;
    if (DESCRIPTOR.test(id)) return withoutBetaApis(given);
    if (GKE_CLIENT.test(id)) return withoutGkeTypes(given);
    if (NEVER_READ_BESIDE.test(id)) return given.replaceAll("__dirname", "import.meta.dirname");
    const code = id.includes("/@google-cloud/tasks/") ? withJsonRequired(given) : given;
    // A new version of a package must fail here, and not in a deployment.
    if (/\b__(dir|file)name\b|\bgetJSON\)\(/.test(code)) this.error(`${id} reads a file beside itself`);
    return code;
  },
};
