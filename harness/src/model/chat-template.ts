import { Template } from "@huggingface/jinja";
import { JobFailure, Kind, messageOf } from "../failure.ts";

/** What a GGUF file says about chat. */
export interface ChatFormat {
  /** Jinja source. Empty if the model has none. */
  chatTemplate: string;
  bosToken: string;
  eosToken: string;
}

// Some templates write the date into the prompt. They always get 26 July 2024, Llama 3's default,
// so that every job has the same tokens.
const FIXED_DATE: Record<string, string> = {
  "%Y": "2024",
  "%y": "24",
  "%m": "07",
  "%b": "Jul",
  "%B": "July",
  "%d": "26",
  "%a": "Fri",
  "%A": "Friday",
  "%H": "00",
  "%M": "00",
  "%S": "00",
  "%%": "%",
};

function formatFixedDate(format: string): string {
  return format.replace(/%./g, (field) => FIXED_DATE[field] ?? field);
}

/** The text that every engine is to tokenize for a user's message. */
export function applyChatTemplate(format: ChatFormat, message: string): string {
  if (format.chatTemplate === "") return message;
  try {
    // The library lets a template replace its strftime_now, but not a caller.
    const source = `{% set strftime_now = format_fixed_date %}\n${format.chatTemplate}`;
    return new Template(source).render({
      messages: [{ role: "user", content: message }],
      add_generation_prompt: true,
      bos_token: format.bosToken,
      eos_token: format.eosToken,
      format_fixed_date: formatFixedDate,
    });
  } catch (cause) {
    throw new JobFailure(
      Kind.MODEL_REFUSED,
      `the model's chat template failed (${messageOf(cause)}); a prompt_tokens workload needs none`,
      { cause },
    );
  }
}
