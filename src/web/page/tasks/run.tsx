import type { Runs } from "../../runs.ts";
import { useMayDecide } from "../inbox/use-inbox.ts";
import { KeyButton } from "../parts/key-button.tsx";
import { Notice, Ours } from "../parts/text.tsx";
import { useAction, useLive } from "../server.ts";

/** Starts `holdstrue run`, and says why if that could not go on. */
export function RunButton({ id, label, retry = false }: { id: string; label: string; retry?: boolean }) {
  const { data } = useLive<ReturnType<Runs["stateOf"]>>(`/tasks/${id}/run`);
  const { mutate, isPending, error } = useAction(id, "run");
  const mayDecide = useMayDecide();
  const isBusy = isPending || data?.started === true;
  const problem = error?.message ?? data?.problem;
  if (!mayDecide) return null;

  return (
    <>
      <KeyButton shortcut="g" isPrimary disabled={isBusy} onPress={() => mutate({ retry })}>
        {isBusy ? "Starting…" : label}
      </KeyButton>
      {problem && (
        <Notice tone="bad">
          <Ours text={problem} />
        </Notice>
      )}
    </>
  );
}
