import { ConnectError } from "@connectrpc/connect";

/** Why a call failed. Each browser has its own words for a request that got no answer. */
export function troubleOf(error: unknown): string {
  const { cause, rawMessage } = ConnectError.from(error);
  const isCutOff = cause instanceof TypeError && /fetch|network|load failed/i.test(cause.message);
  return isCutOff ? "the lab can't be reached" : rawMessage;
}
