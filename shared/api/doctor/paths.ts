/** The paths that `doctor` probes: how a probe enters each, and what to say when it gets no further. */
import { PROBE_PROJECT } from "../../reconcile/probes.ts";
import { commit } from "../../store/records.ts";
import type { ProbePath } from "../../store/schemas/sweeps.ts";
import type { ApiPorts } from "../core/ports.ts";

export interface Probe {
  path: ProbePath;
  name: string;
  /** The project whose sink or clusters are probed. */
  project?: string;
}

interface Path {
  send(ports: ApiPorts, probe: Probe): Promise<void>;
  /** The link up to the path's first function, and the one from there back to `reconcile`. */
  links: [Link, Link];
}

export interface Link {
  name: string;
  remedy: string;
}

const APPLY = "Applying the Terraform module again restores";

const pushTo = (topic: string, entry: string, service: string): Link => ({
  name: `${topic} -> ${entry}`,
  remedy: `Read the logs of ${service}. If there are none, see the push errors of the subscription ${topic}. ${APPLY} it.`,
});

const publishBy = (entry: string, account: string): Link => ({
  name: `${entry} -> gker-work`,
  remedy: `${APPLY} the right of ${account} to publish there.`,
});

export const WORK_LINK = pushTo("gker-work", "reconcile", "gker-reconcile");

export const SCHEDULER_LINK: Link = {
  name: "Cloud Scheduler -> gker-sweep",
  remedy: "Check that the Cloud Scheduler job gker-tick is enabled, and that its last run succeeded.",
};

const publish: Path["send"] = ({ queue }, { name }) => queue.publish({ resource: name });

export const PATHS: Record<ProbePath, Path> = {
  reconcile: { send: publish, links: [WORK_LINK, WORK_LINK] },
  workloads: { send: publish, links: [WORK_LINK, WORK_LINK] },
  trigger: {
    async send({ store }, { name }) {
      // The probe's name is a path that the trigger watches, and that no spec can have.
      await commit(store, { put: [{ resource: name, data: {} }] });
      await commit(store, { put: [{ resource: name }] });
    },
    links: [
      {
        name: "Firestore's trigger -> onSpecWrite",
        remedy: `Read the logs of gker-on-spec-write. If there are none, see its Eventarc trigger. ${APPLY} the trigger and its grants.`,
      },
      publishBy("onSpecWrite", "gker-on-spec-write"),
    ],
  },
  tasks: {
    send: publish,
    links: [
      WORK_LINK,
      {
        name: "reconcile -> Cloud Tasks -> gker-work",
        remedy: `Check that the queue gker-wake-ups is not paused. ${APPLY} it, and the grants of gker-tasks.`,
      },
    ],
  },
  sweep: {
    send: ({ queue }, { name }) => queue.publishSweep({ project: PROBE_PROJECT, request: name }),
    links: [pushTo("gker-sweep", "sweep", "gker-sweep"), publishBy("sweep", "gker-sweep")],
  },
  sink: {
    async send({ queue }, { name, project = "" }) {
      if (!queue.logProbe) throw new Error("This connection cannot write logs");
      await queue.logProbe(project, name);
    },
    links: [
      {
        name: "the log sink -> gker-events -> onGkeEvent",
        remedy: `Read the project's log logging.googleapis.com/sink_error, then the logs of gker-on-gke-event. ${APPLY} the sink, its grant and the subscription.`,
      },
      publishBy("onGkeEvent", "gker-on-gke-event"),
    ],
  },
};
