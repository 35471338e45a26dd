/** Shows what an action will do, and asks. The preview never changes under the reader: the server refuses a stale one. */
import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { HOUR } from "../../../shared/plan/core/timing.ts";
import type { Action, Confirmation, Preview, Reply } from "../../protocol/actions.ts";
import { post, type Posted } from "../client/requests.ts";
import { Icon } from "./badge.tsx";
import { LABELS } from "./buttons.tsx";
import { Steps } from "./steps.tsx";
import { Prose } from "./text.tsx";

const DURATIONS = {
  "Until it is resumed": 0,
  "1 hour": HOUR,
  "4 hours": 4 * HOUR,
  "1 day": 24 * HOUR,
  "7 days": 168 * HOUR,
};

const PauseFields = (): JSX.Element => (
  <div class="fields">
    <label>
      Reason
      <input name="reason" maxLength={500} autocomplete="off" placeholder="For the status and the history" />
    </label>
    <label>
      For how long
      <select name="duration">
        {Object.entries(DURATIONS).map(([label, duration]) => (
          <option key={label} value={duration}>
            {label}
          </option>
        ))}
      </select>
    </label>
  </div>
);

const Shown = ({ preview: { lines, warnings, lists, steps } }: { preview: Preview }): JSX.Element => (
  <>
    {lines.map((line) => (
      <p key={line}>{line}</p>
    ))}
    {warnings.map((warning) => (
      <p key={warning} class="callout wait">
        <Icon shape="alert" />
        <span>
          <Prose text={warning} />
        </span>
      </p>
    ))}
    <Steps steps={steps} />
    {lists.map(({ title, items }) => (
      <section key={title}>
        <h3>{title}</h3>
        <ul class="plain">
          {items.map((item, index) => (
            <li key={index}>{item}</li>
          ))}
        </ul>
      </section>
    ))}
  </>
);

const Content = ({ action, preview }: { action: Action; preview: Posted<Preview> | undefined }): JSX.Element => (
  <div class="content" tabIndex={0} role="group" aria-label="What it will do">
    {!preview && <p class="muted">Reading the store…</p>}
    {preview?.ok && <Shown preview={preview.value} />}
    {preview?.ok && action.verb === "pause" && <PauseFields />}
  </div>
);

function Refused({ reply }: { reply: Reply | undefined }): JSX.Element | null {
  if (!reply) return null;
  return (
    <p class="callout bad" role="alert">
      <Icon shape="cross" />
      <span>
        <Prose text={reply.message} />
      </span>
    </p>
  );
}

function termsIn(form: HTMLFormElement): Pick<Confirmation, "reason" | "duration"> {
  const data = new FormData(form);
  const reason = data.get("reason");
  return {
    reason: typeof reason === "string" ? reason.trim() : undefined,
    duration: Number(data.get("duration")) || undefined,
  };
}

interface Props {
  action: Action;
  /** With a sentence if the action was carried out. */
  onClose: (done?: string) => void;
}

export function ActionDialog({ action, onClose }: Props): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const [preview, setPreview] = useState<Posted<Preview>>();
  const [refusal, setRefusal] = useState<Reply>();
  const [isSending, setSending] = useState(false);

  async function load(): Promise<void> {
    setPreview(undefined);
    setRefusal(undefined);
    setPreview(await post<Preview>("preview", action));
  }

  useEffect(() => {
    dialog.current?.showModal();
    void load();
  }, []);

  const shown = preview?.ok ? preview.value : undefined;
  const binding = refusal?.stale ? undefined : shown?.binding;

  async function confirm(form: HTMLFormElement): Promise<void> {
    if (binding === undefined || isSending) return;
    setSending(true);
    const answer = await post<Reply>("confirm", { action, binding, ...termsIn(form) } satisfies Confirmation);
    setSending(false);
    if (answer.ok) dialog.current?.close(answer.value.message);
    else setRefusal(answer);
  }

  return (
    <dialog
      ref={dialog}
      aria-labelledby="dialog-title"
      onCancel={(event) => isSending && event.preventDefault()}
      onClose={(event) => onClose(event.currentTarget.returnValue || undefined)}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          void confirm(event.currentTarget);
        }}
      >
        <h2 id="dialog-title">{shown?.title ?? LABELS[action.verb]}</h2>
        <Content action={action} preview={preview} />
        <Refused reply={preview?.ok === false ? preview : refusal} />
        <div class="buttons">
          <button type="button" disabled={isSending} onClick={() => dialog.current?.close("")}>
            Cancel
          </button>
          {refusal?.stale && (
            <button type="button" onClick={() => void load()}>
              Show it as it is now
            </button>
          )}
          <button type="submit" class="primary" disabled={binding === undefined || isSending}>
            {LABELS[action.verb]}
          </button>
        </div>
      </form>
    </dialog>
  );
}
