// A report's page, filled with rows that no lab has derived.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import {
  SharedCampaignSchema,
  SharedRunsSchema,
} from "../../../coordinator/dashboard/page/gen/paddock/v1/shared_pb.js";
import {
  create,
  toBinary,
} from "../../../coordinator/dashboard/page/node_modules/@bufbuild/protobuf/dist/esm/index.js";
import { bin, Lab } from "./lab.ts";

function block(attribute, schema, value) {
  const packed = gzipSync(toBinary(schema, create(schema, value))).toString("base64");
  return `<script type="application/gzip" ${attribute}>${packed}</script>`;
}

/** Gives its address. `records` are those of device-1. */
export function madeUpReport(test, campaign, records = []) {
  const html = readFileSync(join(bin, "../share/paddock/dashboard/report.html"), "utf8").replace(
    "<!--data-->",
    block('id="campaign"', SharedCampaignSchema, campaign) +
      block('data-runs-of="device-1"', SharedRunsSchema, { records }),
  );
  return pathToFileURL(new Lab(test).write("report.html", html)).href;
}
