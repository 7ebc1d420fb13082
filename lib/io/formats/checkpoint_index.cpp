#include "lib/io/formats/checkpoint_index.h"

#include <map>
#include <unordered_set>
#include <utility>

#include "lib/base/fail.h"
#include "lib/io/detect.h"
#include "lib/io/files/companion.h"
#include "lib/io/formats/declared.h"
#include "lib/io/formats/json/walker.h"
#include "lib/io/formats/torch/torch.h"

namespace tensoreval {
namespace {

/// The names of the tensors in each shard.
using ShardMap = std::map<std::string, std::unordered_set<std::string>>;

class WeightMap final : public JsonVisitor {
 public:
  WeightMap(std::string_view path, ShardMap& shards) : path_(path), shards_(shards) {}

  void visit(const Keys& keys, const JsonValue& value) override {
    if (keys.size() != 2 || keys[0] != "weight_map") return;
    if (value.kind != JsonValue::Kind::text) {
      fail("{}: weight_map gives no file name for '{}'", path_, keys[1]);
    }
    check_tensor_count(path_, ++count_);
    shards_[std::string(value.text)].insert(keys[1]);
  }

 private:
  std::string_view path_;
  ShardMap& shards_;
  std::int64_t count_ = 0;
};

ShardMap read_shard_map(const InputFile& file) {
  check_header_size(file.path, file.source->size());
  ShardMap shards;
  WeightMap visitor(file.path, shards);
  walk_json(file, visitor);
  if (shards.empty()) fail("{}: this is not a checkpoint's index: it has no weight_map", file.path);
  return shards;
}

}  // namespace

bool recognises_checkpoint_index(std::string_view head, std::int64_t /*size*/) {
  return head.starts_with('{') && head.find("\"weight_map\"") != std::string_view::npos;
}

Contents read_checkpoint_index(const InputFile& file, const FormatOptions& options) {
  Contents contents;
  contents.is_set = true;
  for (auto& [name, listed] : read_shard_map(file)) {
    const InputFile shard = open_companion(file, name);
    const bool is_torch = recognises_torch(read_head(*shard.source), shard.source->size());
    const FormatOptions as_shard = {.format = is_torch ? "torch" : "safetensors",
                                    .checks_stored_members = options.checks_stored_members};
    Contents part = read_file(shard, as_shard);
    contents.parts.push_back(shard.path);
    contents.skipped.insert(contents.skipped.end(), part.skipped.begin(), part.skipped.end());
    for (StoredTensor& stored : part.tensors) {
      if (listed.erase(stored.name) == 0) {
        fail("{}: it does not list tensor '{}' for {}, which holds it", file.path, stored.name,
             name);
      }
      contents.tensors.push_back(std::move(stored));
    }
    if (!listed.empty()) {
      fail("{}: it lists tensor '{}' for {}, which lacks it", file.path, *listed.begin(), name);
    }
  }
  return contents;
}

}  // namespace tensoreval
