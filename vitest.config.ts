import { defineConfig } from "vitest/config";

// These install the package, run OpenTofu or whole processes, try every field, or read the largest inputs, which takes minutes.
const SLOW = [
  "test/package/**/*.test.ts",
  "test/chaos/sizes.test.ts",
  "test/clients/provider.test.ts",
  "test/cli/failures.test.ts",
  "test/cli/process.test.ts",
  "test/conformance/switches.test.ts",
  "test/contract/dropped-connections.test.ts",
  "test/kubernetes/client.test.ts",
  "test/kubernetes/judge.test.ts",
  "test/local/doctor.test.ts",
  "test/local/stack.test.ts",
  "test/manifests/large-input.test.ts",
  "test/manual/start.test.ts",
  "test/unit/unknown-fields.test.ts",
];

const BROWSER = "test/browser/**/*.test.ts";

export default defineConfig({
  test: {
    projects: [
      { extends: true, test: { name: "main", include: ["test/**/*.test.ts"], exclude: [...SLOW, BROWSER] } },
      { extends: true, test: { name: "package", include: SLOW } },
      { extends: true, test: { name: "browser", include: [BROWSER] } },
    ],
    // No test mocks a module, so files can share a worker and what it has loaded.
    isolate: false,
    maxWorkers: "100%",
    testTimeout: 60_000,
    hookTimeout: 120_000,
    env: { METADATA_SERVER_DETECTION: "none" },
  },
});
