import { PageFailure_Kind as Kind } from "../../gen/paddock/v1/page_pb.js";

export { Kind };

const MAX_TEXT_LENGTH = 4000;

/** A failure whose kind the page saw first-hand. Any other error is known by its text alone. */
export class JobFailure extends Error {
  readonly kind: Kind;
  readonly httpStatus: number;

  constructor(kind: Kind, message: string, details: { httpStatus?: number; cause?: unknown } = {}) {
    super(message, { cause: details.cause });
    this.kind = kind;
    this.httpStatus = details.httpStatus ?? 0;
  }
}

export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.name === "Error" ? error.message : `${error.name}: ${error.message}`;
}

function kindOf(error: unknown): Kind {
  if (error instanceof JobFailure) return error.kind;
  return error instanceof WebAssembly.RuntimeError ? Kind.WASM_TRAP : Kind.UNSPECIFIED;
}

function stackOf(error: unknown): string {
  if (!(error instanceof Error)) return "";
  return stackOf(error.cause) || (error.stack ?? "");
}

/** The fields of a PageFailure, for anything that was thrown. */
export function describeFailure(error: unknown) {
  return {
    kind: kindOf(error),
    message: messageOf(error).slice(0, MAX_TEXT_LENGTH),
    stack: stackOf(error).slice(0, MAX_TEXT_LENGTH),
    httpStatus: error instanceof JobFailure ? error.httpStatus : 0,
  };
}

/** Hands over every exception and rejection that nothing in this thread caught. */
export function onUncaught(handle: (error: unknown) => void): void {
  addEventListener("error", (event) => {
    event.preventDefault();
    handle(event.error ?? event.message);
  });
  addEventListener("unhandledrejection", (event) => {
    event.preventDefault();
    handle(event.reason);
  });
}
