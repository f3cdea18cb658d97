// The metrics, flags and causes, as the lab or the report gives them.
import { create } from "@bufbuild/protobuf";
import { type Glossary, GlossarySchema } from "../gen/paddock/v1/glossary_pb.js";

/** Empty until a page that needs it has set it. */
export let glossary: Glossary = create(GlossarySchema);

export function setGlossary(given: Glossary | undefined): void {
  glossary = given ?? glossary;
}
