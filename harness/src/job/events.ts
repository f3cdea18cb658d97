import { create, type MessageInitShape, toBinary } from "@bufbuild/protobuf";
import { PageEventSchema } from "../../gen/paddock/v1/page_pb.js";

export type JobEvent = NonNullable<MessageInitShape<typeof PageEventSchema>["event"]>;

/** What the page gives its worker. */
export interface JobOrder {
  /** An encoded PageJob. */
  job: ArrayBuffer;
  /** The page's `performance.timeOrigin`. */
  openedAt: number;
}

/** An encoded PageEvent on its way to the agent. */
export interface WorkerMessage {
  bytes: Uint8Array<ArrayBuffer>;
  last: boolean;
}

export interface EventSink {
  send(event: JobEvent): void;
}

/** Encodes events, and lets none follow `finished` or `failure`. */
export class EventStream implements EventSink {
  readonly #deliver: (message: WorkerMessage) => void;
  #ended = false;

  constructor(deliver: (message: WorkerMessage) => void) {
    this.#deliver = deliver;
  }

  send(event: JobEvent): void {
    if (this.#ended) return;
    const bytes = toBinary(PageEventSchema, create(PageEventSchema, { event }));
    this.#ended = event.case === "finished" || event.case === "failure";
    this.#deliver({ bytes, last: this.#ended });
  }
}
