#include "coordinator/campaign/spec/workloads.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>
#include <vector>

#include "coordinator/campaign/spec/keys.h"
#include "coordinator/campaign/spec/limits.h"
#include "coordinator/campaign/spec/overrides.h"
#include "proto/base/proto_time.h"
#include "proto/base/text.h"

namespace paddock {
namespace {

constexpr std::uint32_t kDefaultTokens = 128;

std::string NotEmpty(std::string text, const Setting& source) {
  if (absl::StripAsciiWhitespace(text).empty()) source.Refuse("is empty; write some text there");
  return text;
}

// Editors differ in their line endings, and in whether the last line has one.
std::string ReadPromptFile(const Setting& setting, const PromptReader& read_prompt) {
  std::string text = read_prompt(setting.Name(kMaxReferenceBytes), setting.place());
  if (text.size() > kMaxPromptBytes) setting.Refuse("names a file of over 1 MiB; shorten it");
  if (text.find('\0') != std::string::npos || ValidUtf8(text) != text) {
    setting.Refuse("names a file that is not UTF-8; save it as UTF-8");
  }
  absl::StrReplaceAll({{"\r\n", "\n"}}, &text);
  text.erase(text.find_last_not_of('\n') + 1);
  return NotEmpty(std::move(text), setting);
}

void ReadMessages(const Setting& list, v1::Workload& workload) {
  auto& messages = *workload.mutable_earlier_messages();
  for (const Setting& table : list.Items()) {
    table.AllowOnly({"role", "content"});
    const auto role = table.Find("role");
    const auto content = table.Find("content");
    if (!role || !content) table.Refuse("must each have a `role` and a `content`");
    v1::ChatMessage& message = *messages.Add();
    message.set_role(role->Choice({"system", "user", "assistant"}));
    message.set_content(NotEmpty(content->Text(), *content));
    if (message.role() == "system" && messages.size() > 1) {
      role->Refuse(R"(can be "system" only in the first message, and without a `system` key)");
    }
  }
  if (messages.rbegin()->role() != "user") {
    list.Refuse(R"(must end with one whose role is "user", for the model to answer)");
  }
  workload.set_prompt(messages.rbegin()->content());
  messages.RemoveLast();
}

Setting InputOf(const Setting& table) {
  std::optional<Setting> input;
  for (const std::string_view key : kInputKeys) {
    const std::optional<Setting> found = table.Find(key);
    if (found && input) {
      found->Refuse(fmt::format("stands in place of `{}`; remove one of them", input->key()));
    }
    if (found) input = found;
  }
  if (!input)
    table.Refuse("has no input; add `prompt`, `prompt_file`, `messages` or `prompt_tokens`");
  return *input;
}

void ReadChat(const Setting& table, const Setting& input, const PromptReader& read_prompt,
              v1::Workload& workload) {
  if (const auto system = table.Find("system")) {
    v1::ChatMessage& message = *workload.add_earlier_messages();
    message.set_role("system");
    message.set_content(NotEmpty(system->Text(), *system));
  }
  if (input.key() == "messages") {
    ReadMessages(input, workload);
  } else {
    workload.set_prompt(input.key() == "prompt" ? NotEmpty(input.Text(), input)
                                                : ReadPromptFile(input, read_prompt));
  }
  if (TextBytes(workload) > kMaxPromptBytes) table.Refuse("has over 1 MiB of text; shorten it");
}

std::vector<std::uint32_t> ReadSizes(const Setting& list, std::uint32_t least) {
  std::vector<std::uint32_t> sizes;
  for (const Setting& item : list.Items()) {
    // As `--set depth=4,096` gives.
    if (const std::string text = item.Literal(); text.size() > 1 && text.starts_with('0')) {
      item.Refuse(
          fmt::format("lists {}; a comma separates numbers, so write 4096 and not 4,096", text));
    }
    sizes.push_back(item.Number(least, kMaxContextTokens));
    if (sizes.size() > kMaxWorkloads)
      list.Refuse(fmt::format("lists over {} numbers", kMaxWorkloads));
    if (std::ranges::count(sizes, sizes.back()) > 1) {
      item.Refuse(fmt::format("lists {} twice; remove one", sizes.back()));
    }
  }
  return sizes;
}

// One for each length of prompt.
std::vector<v1::Workload> ReadInputs(const Setting& table, const PromptReader& read_prompt) {
  const auto name = table.Find("name");
  const Setting input = InputOf(table);
  if (input.key() != "prompt_tokens") {
    v1::Workload chat;
    chat.set_name(name ? name->Name(kMaxNameBytes) : "chat");
    ReadChat(table, input, read_prompt, chat);
    return {chat};
  }
  if (const auto system = table.Find("system")) {
    system->Refuse("is for a chat, and `prompt_tokens` makes none; remove one of them");
  }
  const std::vector<std::uint32_t> lengths = ReadSizes(input, kMinTokens);
  std::vector<v1::Workload> workloads;
  for (const std::uint32_t length : lengths) {
    v1::Workload& workload = workloads.emplace_back();
    workload.set_prompt_tokens(length);
    workload.set_name(fmt::format("pp{}", length));
    if (!name) continue;
    workload.set_name(name->Name(kMaxNameBytes) +
                      (lengths.size() > 1 ? " " + workload.name() : ""));
  }
  return workloads;
}

void ReadDuration(const Setting& table, std::uint32_t runs, v1::Workload& workload) {
  const auto duration = table.Find("duration");
  if (!duration) return;
  if (runs < 2)
    duration->Refuse("needs `runs` of 2 or more, since the load starts with the second");
  *workload.mutable_duration() = ToProto(duration->Time(std::chrono::seconds(1), kMaxDuration));
}

}  // namespace

void ReadWorkloads(const Setting& file, const PromptReader& read_prompt, v1::Campaign& campaign) {
  const auto tables = file.Find("workload");
  if (!tables) {
    *campaign.add_workloads() = UsualWorkload();
    return;
  }
  std::set<std::string> names;
  std::size_t text_bytes = 0;
  const auto add = [&](const Setting& table, const v1::Workload& workload) {
    if (names.size() == kMaxWorkloads) {
      table.Refuse(fmt::format("is given more than {} times, with its lists; split the campaign",
                               kMaxWorkloads));
    }
    text_bytes += TextBytes(workload);
    if (text_bytes > kMaxCampaignPromptBytes) {
      table.Refuse("makes over 8 MiB of text in all; split the campaign");
    }
    if (!names.insert(workload.name()).second) {
      table.Find("name").value_or(table).place().Refuse(
          fmt::format("two workloads are named \"{}\"; give each its own `name`", workload.name()));
    }
    *campaign.add_workloads() = workload;
  };
  for (const Setting& table : tables->Items()) {
    table.AllowOnly(WorkloadKeys(), TopLevelKeys());
    const std::vector<v1::Workload> inputs = ReadInputs(table, read_prompt);
    const auto listed = table.Find("depth");
    const std::vector<std::uint32_t> depths = listed ? ReadSizes(*listed, 0) : std::vector{0U};
    for (const std::uint32_t depth : depths) {
      for (v1::Workload workload : inputs) {
        workload.set_depth(depth);
        workload.set_max_tokens(
            table.NumberOr("max_tokens", kDefaultTokens, kMinTokens, kMaxGeneratedTokens));
        ReadDuration(table, campaign.runs(), workload);
        if (depth > 0 && depths.size() > 1) *workload.mutable_name() += fmt::format(" @d{}", depth);
        add(table, workload);
      }
    }
  }
}

v1::Workload UsualWorkload() {
  v1::Workload usual;
  usual.set_name("chat");
  usual.set_prompt(kUsualPrompt);
  usual.set_max_tokens(kDefaultTokens);
  return usual;
}

std::size_t TextBytes(const v1::Workload& workload) {
  std::size_t bytes = workload.prompt().size();
  for (const v1::ChatMessage& message : workload.earlier_messages()) {
    bytes += message.content().size();
  }
  return bytes;
}

}  // namespace paddock
