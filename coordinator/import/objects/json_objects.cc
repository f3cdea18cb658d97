#include "coordinator/import/objects/json_objects.h"

#include <fmt/core.h>

#include <iterator>
#include <streambuf>
#include <utility>

#include "proto/base/text.h"

namespace paddock {
namespace {

using Json = nlohmann::json;
using Event = Json::parse_event_t;

// Records are flat, and writing one out again takes stack for each level.
constexpr int kMaxDepth = 32;
// The parser's time grows with the square of their number.
constexpr std::size_t kMaxInnerObjects = 10'000;

class ObjectReader {
 public:
  ObjectReader(const std::string& name, std::streambuf& text, const ObjectVisitor& visit)
      : text_(&text), visit_(&visit), here_{.file = name} {}

  std::optional<Place> ReadAll() {
    // A byte order mark is left there where files were joined.
    constexpr std::string_view kBetween = " \t\r\n,[]\uFEFF";
    std::ptrdiff_t open_arrays = 0;
    for (int next = text_->sgetc(); next != EOF; next = text_->sgetc()) {
      if (next == '{') {
        ReadObject();
        continue;
      }
      if (kBetween.find(static_cast<char>(next)) == std::string_view::npos) {
        std::string line(60, '\0');
        line.resize(text_->sgetn(line.data(), std::ssize(line)));
        RefuseFormat(here_, line);
      }
      if (next == '[') ++open_arrays;
      if (next == ']') --open_arrays;
      Advance();
    }
    return open_arrays == 0 ? std::nullopt : std::optional(here_);
  }

 private:
  // The text up to the end of the object, which is where the parser wants its input to end.
  struct Cursor {
    using iterator_category = std::input_iterator_tag;
    using value_type = char;
    using difference_type = std::ptrdiff_t;
    using pointer = const char*;  // NOLINT(readability-identifier-naming)
    using reference = char;       // NOLINT(readability-identifier-naming)

    char operator*() const { return static_cast<char>(reader->text_->sgetc()); }
    Cursor& operator++() {
      reader->Advance();
      if (++reader->size_.bytes > kMaxRecordBytes) RefuseLargeRecord(reader->object_.place);
      return *this;
    }
    bool operator==(const Cursor& /*end*/) const {
      return reader->ended_ || reader->text_->sgetc() == EOF;
    }

    ObjectReader* reader;
  };

  struct Size {
    std::size_t bytes = 0;
    std::size_t objects = 0;
  };

  void Advance() {
    if (text_->sbumpc() == '\n') ++here_.line;
  }

  void ReadObject() {
    object_ = {.place = here_};
    results_ = Json::array();
    size_ = {};
    results_bytes_ = results_seen_ = 0;
    ended_ = false;
    try {
      object_.json =
          Json::parse(Cursor{this}, Cursor{this},
                      [&](int depth, Event event, Json& json) { return Keep(depth, event, json); });
    } catch (const Json::exception& error) {
      const std::string_view what = error.what();
      // All of a file of webgpu-bench is one object, so the line of the mistake is given too.
      object_.place.Refuse(
          fmt::format("the record that starts here is not JSON (line {}: {}); write NaN as null, "
                      "and save the file as UTF-8",
                      here_.line, ValidUtf8(what.substr(what.find(": ") + 2, 200))));
    }
    if (!results_.empty()) object_.json["results"] = std::move(results_);
    visit_->object(object_);
  }

  // Whether the parser is to keep what it has just read.
  bool Keep(int depth, Event event, Json& json) {
    if (depth > kMaxDepth || (event == Event::object_start && ++size_.objects > kMaxInnerObjects)) {
      object_.place.Refuse("a run record is flat, and this one is deeply nested");
    }
    if (depth == 0) ended_ = event == Event::object_end;
    if (depth == 1) {
      in_results_ = at_results_ && event == Event::array_start;
      at_results_ = event == Event::key && json == "results";
      before_results_ = size_;
    }
    const bool ends_value =
        event == Event::value || event == Event::object_end || event == Event::array_end;
    if (depth != 2 || !in_results_ || !ends_value) return true;
    TakeResult(std::move(json));
    return false;
  }

  // Each is a record, with a size of its own.
  void TakeResult(Json json) {
    FileObject result = {.json = std::move(json), .place = object_.place};
    ++results_seen_;
    if (visit_->result) visit_->result(result, results_seen_);
    results_bytes_ += std::exchange(size_, before_results_).bytes - before_results_.bytes;
    object_.whole = results_bytes_ <= kMaxRecordBytes;
    if (object_.whole) results_.push_back(std::move(result.json));
  }

  std::streambuf* text_;
  const ObjectVisitor* visit_;
  Place here_;

  // The rest is of the object that is being read.
  FileObject object_;
  Size size_;
  bool ended_ = false;
  bool at_results_ = false;
  bool in_results_ = false;
  Size before_results_;
  Json results_;
  std::size_t results_seen_ = 0;
  std::size_t results_bytes_ = 0;
};

}  // namespace

std::optional<Place> ReadJsonObjects(const std::string& name, std::streambuf& text,
                                     const ObjectVisitor& visit) {
  return ObjectReader(name, text, visit).ReadAll();
}

}  // namespace paddock
