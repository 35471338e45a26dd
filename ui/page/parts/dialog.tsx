/** Shows what an action will do, and asks. The preview never changes under the reader: the server refuses a stale one. */
import type { JSX, Ref } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import { HOUR } from "../../../shared/api/core/vocabulary.ts";
import type { Action, Confirmation, Preview, Reply } from "../../protocol/actions.ts";
import { useKeptFocus } from "../client/focus.ts";
import { post, type Posted } from "../client/requests.ts";
import { Icon } from "./badge.tsx";
import { ActingContext, LABELS, resourceIn } from "./buttons.tsx";
import { usePlace } from "./names.tsx";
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
      <p key={line}>
        <Prose text={line} />
      </p>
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

interface ContentProps {
  action: Action;
  preview: Posted<Preview> | undefined;
  box: Ref<HTMLDivElement>;
}

const Content = ({ action, preview, box }: ContentProps): JSX.Element => (
  <div ref={box} class="content" tabIndex={0} role="group" aria-label="What it will do">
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

const NOT_LIVE: Reply = { message: "The console is not live, so nothing can be confirmed until it is again." };

/** A namesake's project and location, which the preview's title lacks. */
function Place({ action }: { action: Action }): JSX.Element | null {
  const [place, resource] = [usePlace(), resourceIn(action)];
  return resource && place(resource) ? <span class="place">{place(resource)}</span> : null;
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
  const content = useRef<HTMLDivElement>(null);
  const isLive = useContext(ActingContext).mode === "enabled";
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
  useKeptFocus(dialog, content);
  // The dialog belongs to the page behind it, so Back closes it. One that has been confirmed waits for its answer.
  useEffect(() => {
    const close = (): void => (isSending ? undefined : dialog.current?.close(""));
    addEventListener("hashchange", close);
    return () => removeEventListener("hashchange", close);
  }, [isSending]);

  const shown = preview?.ok ? preview.value : undefined;
  const binding = refusal?.stale || !isLive ? undefined : shown?.binding;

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
        <h2 id="dialog-title">
          {shown?.title ?? LABELS[action.verb]}
          <Place action={action} />
        </h2>
        <Content action={action} preview={preview} box={content} />
        <Refused reply={preview?.ok === false ? preview : refusal} />
        <Refused reply={isLive ? undefined : NOT_LIVE} />
        <div class="buttons">
          <button type="button" disabled={isSending} onClick={() => dialog.current?.close("")}>
            Cancel
          </button>
          {refusal?.stale && (
            <button type="button" disabled={!isLive} onClick={() => void load()}>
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
