import { describe } from "vitest";
import { openEmbedded } from "../../infra/local/embedded.ts";
import { createMemoryStore } from "../../infra/local/memory-store.ts";
import { queueContract } from "./queue-contract.ts";
import { storeContract } from "./store-contract.ts";
import { closedAfterTest, temporaryFolder } from "./support.ts";
import { watchContract } from "./watch-contract.ts";

describe("the store in memory", () => {
  storeContract(async () => {
    const store = createMemoryStore();
    return () => store;
  });
});

describe("the embedded store", () => {
  storeContract(async () => {
    const folder = temporaryFolder();
    return () => closedAfterTest(openEmbedded(folder)).store;
  });

  watchContract(() => closedAfterTest(openEmbedded(temporaryFolder())));
});

describe("the embedded queue", () => {
  queueContract(async (receive) => {
    const { queue } = closedAfterTest(openEmbedded(temporaryFolder()));
    for (const topic of ["work", "sweep"] as const) {
      closedAfterTest(queue.subscribe(topic, (delivery) => receive(topic, delivery), 4));
    }
    return queue;
  });
});
