import { Backend, type EngineBuild, type EngineManifest } from "../../gen/paddock/v1/engine_pb.js";
import type { PageJob } from "../../gen/paddock/v1/page_pb.js";
import { JobFailure, Kind } from "../base/failure.ts";

export interface Choice {
  manifest: EngineManifest;
  bundleSha256: string;
  threads: number;
}

/** The job's first build that can run here. Otherwise throws, with what rules out each. */
export function chooseBuild(job: PageJob, needsMet: ReadonlySet<string>): Choice {
  const threads = job.backend === Backend.CPU ? Math.max(job.threads, 1) : 1;
  // No other build would mend this, so it is the arm's result and not the lab's fault.
  if (threads > 1 && !needsMet.has("shared-memory")) {
    throw new Error(`this browser has no shared memory, and so can't use ${threads} threads`);
  }

  const consider = ({ manifest, bundle }: EngineBuild): Choice | string => {
    if (!manifest || !bundle) return "a build has no manifest or no files";
    const subject = `the ${manifest.variant} build`;
    if (!manifest.backends.includes(job.backend)) {
      return `${subject} has no ${Backend[job.backend]} backend`;
    }
    if (threads > Math.max(manifest.maxThreads, 1)) {
      return `${subject} can't use ${threads} threads, only ${manifest.maxThreads}`;
    }
    if (manifest.adapter === "llama.cpp" && manifest.variant === "jspi" && !needsMet.has("jspi")) {
      const flag = manifest.engineVersion.includes("-tuned+") ? " --tuned" : "";
      return `this browser has no JSPI; run \`wasm/build.sh${flag} asyncify\` for a build that needs none`;
    }
    // That one is asked of the workload, and the coordinator has checked it.
    const unmet = manifest.needs.filter((need) => need !== "text-prompt" && !needsMet.has(need));
    if (unmet.length > 0) {
      return `${subject} needs ${unmet.join(" and ")}, which this browser lacks`;
    }
    return { manifest, bundleSha256: bundle.sha256, threads };
  };

  const verdicts = job.engineBuilds.map(consider);
  const choice = verdicts.find((verdict) => typeof verdict !== "string");
  if (choice) return choice;
  throw new JobFailure(Kind.NO_USABLE_BUILD, verdicts.join("; ") || "the job has no engine build");
}
