import type { v1 as container } from "@google-cloud/container";
import type { v1 as pubsub } from "@google-cloud/pubsub";
import type { CloudTasksClient } from "@google-cloud/tasks";
import type { Client } from "@grpc/grpc-js";
import type { AuthClient } from "google-auth-library";
import { EMULATOR_VARIABLES, type Endpoints, type Service } from "./endpoints.ts";
import { CODE, codedError, messageOf, withDeadline } from "./errors.ts";
import type { Database } from "./firestore.ts";
import { type Lazy, lazy } from "./lazy.ts";
import { type Redialling, redialling } from "./redial.ts";

/** `stub` is the client's gRPC connection, on which GKE is called with our own codec. */
export interface Connection<T> {
  client: T;
  stub: Client;
  close(): Promise<void>;
}

export interface Clients {
  firestore: Redialling<Database>;
  /** A client that the caller closes. Listeners need one, since a shared one may be replaced under them. */
  ownFirestore(): Promise<Database>;
  pubsub: Redialling<Connection<pubsub.PublisherClient>>;
  tasks: Redialling<Connection<CloudTasksClient>>;
  gke: Redialling<Connection<container.ClusterManagerClient>>;
  auth: Lazy<AuthClient>;
  /** The emulator's `host:port`; nothing for Google's own service. */
  addressOf(service: Service): string | undefined;
  close(): Promise<void>;
}

interface Generated {
  initialize(): Promise<object>;
  close(): Promise<void>;
}

type ClientOptions = NonNullable<ConstructorParameters<typeof CloudTasksClient>[0]>;

type CommonOptions = { projectId: string; authClient: AuthClient } & Record<`grpc.${string}`, number>;

const CREDENTIALS_DEADLINE = 15_000;

/** Call options for a single attempt: with a timeout alone, the clients go on retrying. */
export const once = (timeout: number): { timeout: number; retry: null } => ({ timeout, retry: null });

async function findCredentials(projectId: string): Promise<AuthClient> {
  const { GoogleAuth } = await import("google-auth-library");
  const auth = new GoogleAuth({ projectId, scopes: "https://www.googleapis.com/auth/cloud-platform" });
  return withDeadline(auth.getClient(), CREDENTIALS_DEADLINE).catch((error: unknown) => {
    const advice = "No Google credentials were found. Run `gcloud auth application-default login`";
    throw codedError(CODE.UNAUTHENTICATED, `${advice} (${messageOf(error)})`);
  });
}

/** A fixed token. Given no auth client, Google's libraries look for saved credentials, then for the metadata server. */
async function emulatorCredentials(): Promise<AuthClient> {
  const { OAuth2Client } = await import("google-auth-library");
  return new OAuth2Client({ credentials: { access_token: "owner", expiry_date: Number.MAX_SAFE_INTEGER } });
}

async function plainConnection(address: string): Promise<ClientOptions> {
  const { credentials } = await import("@grpc/grpc-js");
  const colon = address.lastIndexOf(":");
  return {
    apiEndpoint: address.slice(0, colon),
    port: Number(address.slice(colon + 1)),
    sslCreds: credentials.createInsecure(),
  };
}

/**
 * Every Google client is made here, and its package is imported only then. Pub/Sub's is the generated one, since
 * `topic.publishMessage()` batches messages and retries them for minutes.
 */
export function createClients(
  projectId: string,
  endpoints: Endpoints,
  databaseId = "(default)",
  firestoreDeadline?: number,
): Clients {
  const auth = lazy(() => (endpoints === "google" ? findCredentials(projectId) : emulatorCredentials()));

  function addressOf(service: Service): string | undefined {
    if (endpoints === "google") return undefined;
    const address = endpoints[service];
    if (address) return address;
    const message = `An emulator is in use, so Google's own services are not: set ${EMULATOR_VARIABLES[service]} too`;
    throw codedError(CODE.UNAVAILABLE, message);
  }

  const optionsFor = async (address: string | undefined): Promise<CommonOptions> => ({
    projectId,
    authClient: await auth(),
    // A service config from DNS could bring a retry policy with it.
    "grpc.service_config_disable_resolution": 1,
    // In gRPC's shared pool, a new client would be handed the dead connection of the one that it replaces.
    "grpc.use_local_subchannel_pool": 1,
    ...(address && { "grpc.enable_http_proxy": 0 }),
  });

  async function connectFirestore(): Promise<Database> {
    const address = addressOf("firestore");
    const options = await optionsFor(address);
    const { openDatabase } = await import("./firestore.ts");
    return openDatabase({ ...options, databaseId, ...(address && { host: address, ssl: false }) }, firestoreDeadline);
  }

  function connection<T extends Generated>(
    service: Service,
    load: () => Promise<new (options: ClientOptions) => T>,
  ): Redialling<Connection<T>> {
    return redialling(async () => {
      const address = addressOf(service);
      const options = await optionsFor(address);
      const client = new (await load())({ ...options, ...(address && (await plainConnection(address))) });
      // A client's methods turn a failure to initialise into an unhandled rejection, so it is awaited first.
      const stub = (await client.initialize()) as Client;
      return { client, stub, close: () => client.close() };
    });
  }

  const services = {
    firestore: redialling(connectFirestore),
    pubsub: connection("pubsub", async () => (await import("@google-cloud/pubsub")).v1.PublisherClient),
    tasks: connection("tasks", async () => (await import("@google-cloud/tasks")).CloudTasksClient),
    gke: connection("gke", async () => (await import("@google-cloud/container")).v1.ClusterManagerClient),
  };
  return {
    ...services,
    ownFirestore: connectFirestore,
    auth,
    addressOf,
    async close() {
      await Promise.all(Object.values(services).map((service) => service.close()));
    },
  };
}
