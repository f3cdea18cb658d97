#include "coordinator/web/redaction.h"

#include <gtest/gtest.h>

#include "paddock/v1/results.pb.h"

namespace paddock {
namespace {

std::string Redacted(const std::string& message) {
  Redactor redactor({.devices = {{"rack1-2", "Rack1.office"}, {"Lab’s iPhone"}, {"7"}, {"Mac.lan"}},
                     .other_hosts = {"rack1", "Studio.office"}});
  v1::RunRecord record;
  record.set_error_message(message);
  redactor.Redact(record);
  return record.error_message();
}

TEST(RedactionTest, HidesWhatNamesAPlaceOrADevice) {
  for (const auto& [text, wanted] : std::vector<std::pair<const char*, const char*>>{
           {"RACK1 and rack1-2 rack1.office, not rack10",
            "device-1 and device-1 device-1, not rack10"},
           {"Lab’s iPhone is locked", "device-2 is locked"},
           {"fetch https://10.0.0.2:4431/a?b=c failed", "fetch [address] failed"},
           {"at 192.168.1.20:7447.", "at [address]."},
           {"at [fe80::1c2:3ff:fe4a]:80, ::1", "at [[address]]:80, [address]"},
           {"aa:bb:cc:00:11:22", "[address]"},
           {"mirror.corp.example.com and Mini.local", "[address] and [address]"},
           {"connect to gateway:8443", "connect to [address]"},
           {"by someone@mail.example", "by [address]"},
           {"can't open /Users/A Name/My Models (old)/x.gguf: no room",
            "can't open [path]: no room"},
           {R"(in "C:\Users\name\x.gguf" or ~/x)", R"(in "[path]" or [path])"},
           {"ask studio, or Mac.lan", "ask [host], or [address]"},
           {"at file:///Users/A Name/x.js: gone", "at [path]: gone"},
           {"open “/Users/name/x”", "open “[path]"},
           {R"(no clients/acme/x.gguf or a\b.txt)", "no [path]/x.gguf or [path]/b.txt"},
           {"profile=/tmp/x; again", "profile=[path]; again"},
           {"(00008110-001A2B3C4D5E6F70): locked", "([serial]): locked"},
           {"GPU-1b2c3d4e-0a1b-2c3d-4e5f-0a1b2c3d4e5f", "GPU-[serial]"}}) {
    EXPECT_EQ(Redacted(text), wanted);
  }
}

TEST(RedactionTest, KeepsWhatAReaderNeeds) {
  for (const char* text :
       {"llama.cpp v0.9.0 gave 7 tok/s and/or less, at ggml-webgpu.cpp:123",
        "std::bad_alloc in wgpu::Device::CreateBuffer, engine.js, libnss3.so, navigator.gpu",
        "hf:owner/Model-3.2-1B-GGUF@0123456789abcdef0123456789abcdef01234567/m.Q4_0.gguf/cpu",
        "synthetic:135m/Q8_0", "on mac/apple-m3", "/no_think </b> // a comment",
        "chromium 156.0.8078.73 at 12:30:45"}) {
    EXPECT_EQ(Redacted(text), text);
  }
}

TEST(RedactionTest, DropsLogsAndLeavesFixedWordsAndClasses) {
  Redactor redactor({.devices = {{"warm"}, {"linux"}}});
  v1::RunRecord record;
  record.set_device("warm");
  record.set_baseline_device("one that is not in the campaign");
  record.set_regime("warm");
  record.set_device_class("linux/chip");
  record.mutable_subject()->set_browser("/home/name/chrome");
  record.mutable_subject()->set_browser_version("140.0.0.0");
  record.set_console("anything");
  record.set_browser_log("anything");
  redactor.Redact(record);
  EXPECT_EQ(record.device(), "device-1");
  EXPECT_EQ(record.baseline_device(), "device-3");
  EXPECT_EQ(record.regime(), "warm");
  EXPECT_EQ(record.device_class(), "linux/chip");
  EXPECT_EQ(record.subject().browser(), "[path]");
  EXPECT_EQ(record.subject().browser_version(), "140.0.0.0");
  EXPECT_EQ(record.console() + record.browser_log(), "");
}

TEST(RedactionTest, NeverMergesTwoArms) {
  Redactor redactor({.models = {"/a/m.gguf", "private/m.gguf", "hf:owner/repo/m.gguf"}});
  EXPECT_EQ(redactor.Name("/a/m.gguf/cpu"), "m.gguf/cpu");
  EXPECT_EQ(redactor.Name("private/m.gguf/cpu"), "m.gguf/cpu (2)");
  EXPECT_EQ(redactor.Name("/a/m.gguf/cpu"), "m.gguf/cpu");
  EXPECT_EQ(redactor.Name("chromium/llama.cpp"), "chromium/llama.cpp");
  EXPECT_EQ(redactor.Name("hf:owner/repo/m.gguf"), "hf:owner/repo/m.gguf");
}

}  // namespace
}  // namespace paddock
