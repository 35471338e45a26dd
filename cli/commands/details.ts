/** What `--help` says of a command after its flags, a paragraph each. The command line's reference is written from it. */
export const DETAILS: Record<string, string[]> = {
  validate: ["Reports every error at once, with its file and line. It needs no credentials and no deployment."],
  plan: [
    "Reads GKE on your own credentials, or the simulator of a local stack. With a target, the stored specs, pauses and approvals count too. `--live` also takes a Cloud Asset Inventory export made with `--content-type=resource`; stored specs then count only with `--state`, `--host-project`, `--prune` or `--changed`.",
    "Each step shows its values, its impact and what it waits for. Where nodes come or go, a line gives the vCPU, memory and GPUs that are lost and gained; offline those sizes are unknown. A step that is the same for three or more resources is printed once, except in JSON. While an operation runs on a cluster, the plan says that further steps may follow there.",
    "Problems say what cannot be done, and make the exit code 1. Notes are warnings, and name each removed line whose value GKE keeps. Edits that cause no call are listed too, and one that loosens a policy, a strategy or a rule is marked, with the steps that it sets free.",
    "`--changed` leaves out drift and old problems, so that they do not fail a pull request. It needs a target, and a changed spec then counts for `--detailed-exitcode`. `-l` matches the labels from before or after the apply. `-o markdown` prints a comment for a pull request, and leaves out the least grave entries to stay within GitHub's 65,536 characters.",
    "The plan's id changes with its steps, its rollouts and its edits, but not with an autoscaler's node count or the opening of a window. In an id such as `22469a7104f8-5d03fad5`, the part before the dash names the steps that await approval. `approve --plan` takes either form.",
  ],
  apply: [
    "Validates everything, and then stores each cluster with its pools and their history in one transaction. If it dies half way, run it again. An apply that changes anything is a revision, with an id, an author, `--message` and the git commit of the files. The revision is `dirty` if those files differ from that commit.",
    "Specs that have an owner can be changed only with the same `--owner`, or with `--take-over`. `--prune` needs `--owner`, and covers all projects. In a terminal it lists what it prunes and asks, unless you give `--yes` or `-f -`. It refuses an input with an empty file, an empty folder given to `-f`, or a git submodule that is not checked out. A pruned cluster that stays in GKE keeps its pools.",
    "`--max-deletions` counts what is pruned or newly `state: absent`, with the stored pools of a deleted cluster, but not what is abandoned. Under that limit, the prompt or `--plan`, a cluster is not stored if someone else's write has changed what it would lose.",
    "A commit is older if it is an ancestor of the last one that this owner applied. In a shallow clone the commits' times decide. Without `--owner`, the last apply of the same paths from the same repository counts. Input from no commit is always applied. If an apply of another commit begins meanwhile, the first one stops before its next cluster.",
  ],
  delete: [
    "Says what will happen to each resource in GKE, and asks. With no terminal it needs `--yes`. `--policy onDelete=delete` overrides the policy of the named resources only. The stored pools of a deleted cluster are marked absent too. A spec stays, as `Deleted`, until `forget` removes it.",
  ],
  forget: [
    "Removes the specs. Labels and taints that they set stay in GKE, and so does a half-made replacement. The preview shows what the specs no longer hold back, such as their cluster's deletion.",
  ],
  get: [
    "The summary goes to standard error. A narrow terminal drops columns and cuts messages, and any terminal only counts `Deleted` rows unless you give a name or `--phase`. `-o wide` cuts nothing, and adds GKE's status, the operation and a replaced pool's name in GKE.",
  ],
  events: [
    "Also takes `rollouts/ID`, `rolloutStrategies/NAME`, `rules/NAME`, and the full name of a resource that was forgotten. `-o wide` names every operation, and lists every change of a revision. An edit in the Firestore console shows as `The spec was written`, and so does an apply, a second time, if its machine's clock is over five minutes off.",
  ],
  inventory: [
    "Only reads, and needs no deployment. With a target and no `--project`, it lists all the projects of that target. `--bulletin` also keeps the clusters for which it cannot tell. `--fail-on` also fails if a project or zone could not be listed, and `--fail-on unknown` on any finding or any source that could not be read.",
  ],
  wait: [
    "Judges only the named resources, and goes on through waves and soaks. It ends early when their rollout stops: with 4 if that is paused or waits for a person or a window, and with 1 if it is halted or the cluster has failed. After an undo it fails only where GKE differs from the spec, or the way back failed.",
    "A transient error of the store is tried again until the timeout. After a timeout or Ctrl-C, the work goes on. The same holds for `--wait` on other commands.",
  ],
  approve: [
    "An approval covers exactly the resources, paths and values that were pending. It ends when its step succeeds, is cancelled or is no longer pending. `--only` refuses if GKE would change another path in the same call. `--revoke` also takes back an adoption that came of the approval.",
  ],
  pause: [
    "Never asks, since stopping is always safe. Pauses stack, so a short one never ends a longer one. `--all` also holds the clusters that are applied later, within `--project` and `--location`. `--for` counts from `--from`.",
  ],
  resume: [
    "Lifts all the pauses of a name. Under `pause --all`, it lets that name out, and the pause goes on for other clusters. A pool that was paused by its own name needs that name or `--all`; once its spec is gone, resuming its cluster lifts the pause. A pause that has yet to begin is lifted only when there is no other.",
  ],
  reconcile: [
    "Ends the delay after a refusal, and lets fields that the loop breaker stopped be written again. `--wait` waits for a pass that began after the request.",
  ],
  "rollout status": [
    "Past 20 clusters it lists up to 20 that are failed, updating, skipped or partly back, and `-o wide` lists all. `--watch` goes on while the rollout needs a person, has no default timeout, and exits with 1 if the rollout ends `Undone`.",
  ],
  "rollout promote": [
    "`--only` takes a path as `rollout status` prints it, such as `'web: spec.config.machineType'`, and covers all below it. Without a pool, it means that path of the cluster and of every pool. `--approve` never approves a prune, a repair, stranded pods or an upgrade inside an exclusion. `maxConcurrent` holds under every flag, and a failure still halts. A paused or halted rollout must be resumed first.",
  ],
  "rollout pause": ["Never asks. `--wait` ends once the rollout's running operations have."],
  "rollout undo": [
    "Also works on a rollout that is `Done`. `--wait` exits with 0 once the rollout is `Undone`, and with 1 if a cluster could not go back; another undo tries that cluster again. The preview changes with each cluster that the rollout reaches, so pause a fast rollout first.",
  ],
  convert: [
    "Works offline, and resolves templates too. Each guess and each dropped setting gets a warning. With names, it prints or hands over only those clusters.",
  ],
  import: [
    "Takes a cluster or pool, `projects/P`, or `--project P --all`. With `--live` and no name it takes the whole file. A pool on its cluster's minor gets no `version`, so it is never upgraded by the reconciler unless you pass `--pool-versions`.",
  ],
  export: [
    "With `--strategies --rules`, the output can be applied to an empty store, where every cluster and pool is adopted anew. It leaves out owners, pruned specs, pauses, approvals, history and what rollouts hold, and says so. The manifests have the values that a rollout still holds back, so approve the adoptions one cluster at a time. A held new pool is created at once, and so is any change under `adopt: always`.",
  ],
  dev: [
    "Specs, status and the simulator are kept in `--state`, which is `.gker` by default, and survive a kill. With `--backend emulators` it uses Google's Firestore and Pub/Sub emulators, which keep nothing once they stop. `--speed` also shortens soaks and deadlines. A write to the simulator's port counts as someone in the Cloud console.",
    "A `state.mdb` that is corrupt is reported and left as it is: restore it, or remove it and apply again. On a full disk, `dev` stops with exit code 1 and keeps what was stored.",
  ],
  ui: [
    "Listens only on 127.0.0.1, and refuses a request with another `Host` or `Origin`. The printed address has a token that is new at each start, and whoever has it on your machine acts as you. Through an SSH tunnel, use the same port at both ends.",
  ],
  doctor: [
    "Checks that you can read the specs and publish work, that each project had a drift check in the last 21 minutes, and that no pass is over 5 minutes late. It then sends probes through the work topic, the Firestore trigger, Cloud Tasks, the sweep's topic, each project's log sink and the Scheduler, and has the reconciler list each cluster's workloads. A failed probe names the link at which it stopped. It takes up to a minute, or `--timeout` if a link is broken.",
    "A result is `ok`, `warning`, `failed` or `unknown`, and only `failed` makes the exit code 1. A probe is `unknown` if you may not send it, or if it lies behind a broken link. Probes write nothing to GKE, so none shows that the reconciler may change it, or that a notification topic works. Their documents are removed afterwards, and their entries in the log `gker-probe` expire with it.",
  ],
  completion: [
    "Add `source <(gker completion bash)` to the startup file of bash 4 or later, or `source <(gker completion zsh)` after `compinit`.",
  ],
};
