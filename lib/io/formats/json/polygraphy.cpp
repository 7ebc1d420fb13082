#include <array>
#include <set>

#include "lib/base/fail.h"
#include "lib/io/detect.h"
#include "lib/io/files/spool.h"
#include "lib/io/formats/declared.h"
#include "lib/io/formats/json/json.h"
#include "lib/io/formats/json/walker.h"
#include "lib/io/formats/npz.h"

namespace tensoreval {
namespace {

SourcePtr from_base64(std::string_view text, const std::string& label) {
  static constexpr auto kDigits = [] {
    constexpr std::string_view kAlphabet =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::array<std::uint8_t, 256> digits{};
    for (std::size_t i = 0; i < kAlphabet.size(); ++i) digits[kAlphabet[i]] = i + 1;
    return digits;
  }();
  std::vector<std::byte> bytes;
  bytes.reserve(text.size() / 4 * 3);
  unsigned pending = 0;
  unsigned bits = 0;
  for (const unsigned char letter : text.substr(0, text.find_last_not_of('=') + 1)) {
    if (kDigits[letter] == 0) fail("{}: is damaged: its values are not base64", label);
    pending = pending << 6U | (kDigits[letter] - 1U);
    bits += 6;
    if (bits >= 8) bytes.push_back(static_cast<std::byte>(pending >> (bits -= 8)));
  }
  Spool spool;
  spool.append(bytes);
  return spool.finish();
}

/// Results are {"lst": [[RUNNER, [{"outputs": {NAME: {"values": ARRAY}}}]]]}, and inputs are
/// [{NAME: ARRAY}]. In a folder, each file holds one iteration without the lists around it.
class PolygraphyReader final : public JsonVisitor {
 public:
  explicit PolygraphyReader(const std::string& path) : path_(path) {}

  void visit(const Keys& keys, const JsonValue& value) override {
    const bool is_results = !keys.empty() && keys[0] == "lst";
    if (is_results && keys.size() == 3 && value.kind == JsonValue::Kind::text) {
      // A runner's name ends in the time of the run, as in trt-runner-N0-12/26/26-07:00:00.
      runner_ = value.text.substr(0, value.text.rfind('-', value.text.find('/')));
      iteration_ = -1;
    }
    const bool is_iteration = is_results ? keys.size() == 4 : keys.size() == 1 && keys[0].empty();
    if (is_iteration) ++iteration_;
    if (keys.size() < 2 || value.kind != JsonValue::Kind::text) return;
    if (keys.back() == "array" || keys.back() == "tensor") {
      const bool is_output = keys.size() >= 4 && keys[keys.size() - 4] == "outputs";
      add(keys[keys.size() - (is_output ? 3 : 2)], value.text);
    }
  }

  /// A name says only as much of the runner and the iteration as it must.
  Contents finish() {
    Contents contents = {.is_set = true};
    for (auto& [runner, iteration, stored] : found_) {
      if (has_iterations_) stored.name = fmt::format("{}/{}", iteration, stored.name);
      if (runners_.size() > 1) stored.name = fmt::format("{}/{}", runner, stored.name);
      contents.tensors.push_back(std::move(stored));
    }
    return contents;
  }

 private:
  struct Found {
    std::string runner;
    std::int64_t iteration;
    StoredTensor stored;
  };

  void add(const std::string& name, std::string_view base64) {
    check_name_size(path_, name.size() + runner_.size());
    check_tensor_count(path_, found_.size() + 1);
    const std::string label = path_ + ":" + name;
    const SourcePtr bytes = from_base64(base64, label);
    const bool is_zip = base64.starts_with("UEsDB");
    const std::string head = read_head(*bytes);
    const char* const format = !is_zip ? "npy" : (recognises_npz(head, 0) ? "npz" : "torch");
    Contents inner = read_file({label, bytes}, {.format = format});
    if (inner.tensors.size() != 1) fail("{}: is damaged: it is not one array", label);
    inner.tensors[0].name = name;
    inner.tensors[0].path = nullptr;
    found_.push_back({runner_, iteration_, std::move(inner.tensors[0])});
    runners_.insert(runner_);
    has_iterations_ = has_iterations_ || iteration_ > 0;
  }

  const std::string& path_;
  std::string runner_;
  std::int64_t iteration_ = -1;
  std::vector<Found> found_;
  std::set<std::string> runners_;
  bool has_iterations_ = false;
};

}  // namespace

Contents read_polygraphy(const InputFile& file) {
  PolygraphyReader reader(file.path);
  walk_json(file, reader);
  return reader.finish();
}

}  // namespace tensoreval
