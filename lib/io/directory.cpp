#include "lib/io/directory.h"

#include <dirent.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <map>
#include <memory>
#include <set>

#include "lib/base/fail.h"
#include "lib/base/limits.h"
#include "lib/base/natural_order.h"
#include "lib/base/parse.h"
#include "lib/io/detect.h"
#include "lib/io/files/descriptor.h"
#include "lib/io/files/input.h"
#include "lib/io/foreign.h"
#include "lib/io/formats/declared.h"
#include "lib/io/formats/json/json.h"

namespace tensoreval {
namespace {

constexpr std::string_view kNonTensorExtensions =
    ".jsonl .md .rst .log .yaml .yml .toml .ini .cfg .xml .html .pdf .py .pyc .ipynb .sh "
    ".jinja .lock .md5 .sha256 .onnx_data .onnx.data";

bool is_known_non_tensor(std::string_view name) {
  if (has_extension(name, kNonTensorExtensions)) return true;
  const std::string lower = lower_case(name);
  for (const std::string_view known : {"readme", "readme.txt", "license", "license.txt", "notice",
                                       "makefile", "thumbs.db", "__pycache__"}) {
    if (lower == known) return true;
  }
  return false;
}

/// Read apart from the run's inputs, since a report that is written here is none.
std::string head_of(const std::string& path) {
  std::string head(kHeadBytes, '\0');
  head.resize(std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head)).gcount());
  return head;
}

bool is_other_json(const std::string& path) {
  return has_extension(path, ".json") && !recognises_json_dump(head_of(path), 0);
}

struct FolderEntry {
  std::string name;
  bool is_surely_file = false;
};

/// `folder` ends in a slash, here and below.
std::vector<FolderEntry> entries_of(const std::string& folder) {
  const auto close = [](DIR* open) { ::closedir(open); };
  const std::unique_ptr<DIR, decltype(close)> stream(::opendir(folder.c_str()), close);
  if (!stream) fail_with_errno(folder, "list it");
  std::vector<FolderEntry> entries;
  while (true) {
    errno = 0;
    const dirent* entry = ::readdir(stream.get());
    if (entry == nullptr && errno != 0) fail_with_errno(folder, "list it");
    if (entry == nullptr) return entries;
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") entries.push_back({entry->d_name, entry->d_type == DT_REG});
  }
}

/// The file that makes the folder a checkpoint; empty when there is none.
std::string checkpoint_file(const std::string& folder, const std::vector<FolderEntry>& entries) {
  for (const FolderEntry& entry : entries) {
    if (entry.name == "model.safetensors") return entry.name;
  }
  for (const std::string_view extension : {".safetensors.index.json", ".bin.index.json"}) {
    std::set<std::string> found;
    for (const FolderEntry& entry : entries) {
      if (!entry.name.starts_with('.') && has_extension(entry.name, extension))
        found.insert(entry.name);
    }
    if (found.size() > 1) {
      fail("{}: holds several checkpoints; name one, such as {}{}", folder, folder, *found.begin());
    }
    if (!found.empty()) return *found.begin();
  }
  return "";
}

struct FoundFile {
  std::string relative;
  std::size_t name_length = 0;

  [[nodiscard]] std::string_view name() const {
    return std::string_view(relative).substr(0, name_length);
  }
};

class FolderWalk {
 public:
  /// A lenient walk skips what is neither a file nor a folder.
  FolderWalk(std::string root, bool is_lenient) : root_(std::move(root)), is_lenient_(is_lenient) {}

  void visit(const std::string& folder, const struct stat& status,
             const std::vector<FolderEntry>& entries) {
    visited_ += std::ssize(entries);
    if (visited_ > limits::kTensors) {
      fail("{}: holds more files than the limit of {}", root_, limits::kTensors);
    }
    check_nesting(root_, ancestors_.size());
    ancestors_.push_back(status);
    for (const FolderEntry& entry : entries) visit_entry(folder + entry.name, entry);
    ancestors_.pop_back();
  }

  std::vector<FoundFile> files;
  std::vector<std::string> skipped;

 private:
  void visit_entry(const std::string& relative, const FolderEntry& entry) {
    if (entry.name.starts_with('.')) return skip(relative, "hidden");
    if (is_known_non_tensor(entry.name)) return skip(relative, "not a tensor file");
    if (!entry.is_surely_file) {
      const std::string path = root_ + relative;
      struct stat status {};
      if (::stat(path.c_str(), &status) != 0 && !is_lenient_) fail_with_errno(path, "follow it");
      if (S_ISDIR(status.st_mode)) return visit_folder(relative, status);
      if (!S_ISREG(status.st_mode) && is_lenient_) return skip(relative, "not a regular file");
      if (!S_ISREG(status.st_mode)) fail("{}: is not a regular file; move it elsewhere", path);
    }
    if (is_other_json(root_ + relative)) return skip(relative, "not a tensor file");
    files.push_back({relative, without_format_extension(relative).size()});
  }

  void visit_folder(const std::string& relative, const struct stat& status) {
    for (const struct stat& ancestor : ancestors_) {
      if (is_same_file(ancestor, status)) return skip(relative, "a link to a folder that holds it");
    }
    visit(relative + "/", status, entries_of(root_ + relative + "/"));
  }

  void skip(const std::string& relative, std::string_view reason) {
    skipped.push_back(fmt::format("{}{}: {}", root_, relative, reason));
  }

  std::string root_;
  bool is_lenient_;
  std::vector<struct stat> ancestors_;
  std::int64_t visited_ = 0;
};

void sort_by_name(std::vector<FoundFile>& files) {
  std::sort(files.begin(), files.end(), [](const FoundFile& left, const FoundFile& right) {
    return natural_less(left.name(), right.name());
  });
}

/// Of two files with one stem, sound, source code and the like keep their extension, as `a.wav`
/// beside `a.npy`.
void make_names_unique(const std::string& root, std::vector<FoundFile>& files) {
  const auto are_twins = [](const FoundFile& left, const FoundFile& right) {
    return left.name() == right.name();
  };
  if (std::adjacent_find(files.begin(), files.end(), are_twins) == files.end()) return;
  std::map<std::string, int> uses;
  for (const FoundFile& file : files) ++uses[std::string(file.name())];
  for (FoundFile& file : files) {
    if (uses[std::string(file.name())] > 1 && has_general_extension(file.relative)) {
      file.name_length = file.relative.size();
    }
  }
  sort_by_name(files);
  const auto twin = std::adjacent_find(files.begin(), files.end(), are_twins);
  if (twin == files.end()) return;
  const auto [first, second] = std::minmax(twin[0].relative, twin[1].relative);
  fail("{}: {} and {} would both be the tensor '{}'; rename or remove one", root, first, second,
       twin->name());
}

/// Its tensors get the names that they have in the folder.
Contents read_member(InputFiles& files, const std::string& path, std::string_view name,
                     const FormatOptions& options) {
  Contents contents;
  try {
    contents = read_file({path, files.open_regular(path), &files, true}, options);
  } catch (const Error& error) {
    if (!options.is_skipped || !options.is_skipped(std::string(name))) {
      fail("{} (--skip '{}' leaves the file out)", error.what(), name);
    }
    contents.skipped.push_back(path + ": unreadable, and named by --skip");
  }
  // The parts of a split GGUF are one model, whatever their number.
  constexpr std::size_t kSplitSuffix = std::string_view("-00001-of-00002").size();
  if (contents.format == "gguf" && !contents.parts.empty() && name.size() > kSplitSuffix) {
    name.remove_suffix(kSplitSuffix);
  }
  for (StoredTensor& stored : contents.tensors) {
    stored.name = contents.is_set ? fmt::format("{}:{}", name, stored.name) : std::string(name);
  }
  return contents;
}

std::string normal_path(const std::string& path) {
  return std::filesystem::path(path).lexically_normal();
}

/// Reads the files that may refer to others, and drops those others, which they have read.
std::map<std::string, Contents> read_referrers(InputFiles& files, const std::string& root,
                                               std::vector<FoundFile>& found,
                                               const FormatOptions& options) {
  std::map<std::string, Contents> read;
  std::set<std::string> parts;
  const auto is_part = [&](const FoundFile& file) {
    return parts.contains(normal_path(root + file.relative));
  };
  for (const FoundFile& file : found) {
    if (!has_extension(file.relative, ".onnx .pb .gguf") || is_part(file)) continue;
    const Contents& contents = read[file.relative] =
        read_member(files, root + file.relative, file.name(), options);
    for (const std::string& part : contents.parts) parts.insert(normal_path(part));
    parts.erase(normal_path(root + file.relative));
  }
  if (!parts.empty()) std::erase_if(found, is_part);
  return read;
}

/// A folder of weights also holds vocabularies, tokenizers and pictures, which need not be
/// readable.
Neighbour neighbour_of(InputFiles& files, const std::string& root, const FoundFile& file,
                       const FormatOptions& options) {
  const std::string path = root + file.relative;
  // Mistral's folders hold their weights a second time, as `consolidated`.
  const bool holds_weights =
      has_extension(path, ".safetensors") && !file.relative.starts_with("consolidated");
  const auto read = [&files, path, name = std::string(file.name()), holds_weights, options] {
    // A partial clone leaves pointers for the other copies of the weights.
    const bool is_data =
        has_extension(path, ".safetensors .npy .npz .pt .pth .ckpt .gguf .onnx .h5 .bin .raw") &&
        (holds_weights || !is_lfs_pointer(head_of(path)));
    try {
      Contents contents = read_member(files, path, name, options);
      if (is_data || contents.format != "raw" || has_extension(path, ".dat")) return contents;
    } catch (const Error&) {
      if (is_data) throw;
    }
    return Contents();
  };
  return {path, file.relative, holds_weights, read};
}

Contents read_checkpoint(InputFiles& files, const std::string& root, const std::string& name,
                         FolderWalk walk, const FormatOptions& options) {
  Contents contents = read_file({root + name, files.open(root + name), &files, true}, options);
  contents.is_checkpoint_folder = true;
  std::set<std::string> own = {normal_path(root + name)};
  for (const std::string& part : contents.parts) own.insert(normal_path(part));
  for (std::string& phrase : walk.skipped) {
    if (!phrase.starts_with(root + name + ":")) contents.skipped.push_back(std::move(phrase));
  }
  for (const FoundFile& file : walk.files) {
    if (own.contains(normal_path(root + file.relative))) continue;
    contents.neighbours.push_back(neighbour_of(files, root, file, options));
  }
  return contents;
}

/// A file named `a:b` would collide with the tensor `b` of a container named `a`.
void require_unique_names(const std::string& root, const Contents& contents) {
  std::set<std::string_view> names;
  for (const StoredTensor& stored : contents.tensors) {
    if (stored.name.find(':') != std::string::npos && !names.insert(stored.name).second) {
      fail("{}: two tensors are named '{}'; rename {}", root, stored.name, *stored.path);
    }
  }
}

}  // namespace

Contents read_directory(InputFiles& files, const std::string& path, const FormatOptions& options) {
  const std::string root = path.ends_with('/') ? path : path + "/";
  const std::vector<FolderEntry> entries = entries_of(root);
  const std::string checkpoint = checkpoint_file(root, entries);
  struct stat status {};
  if (::stat(root.c_str(), &status) != 0) fail_with_errno(path, "list it");
  FolderWalk walk(root, !checkpoint.empty());
  walk.visit("", status, entries);
  sort_by_name(walk.files);
  std::sort(walk.skipped.begin(), walk.skipped.end(), natural_less);
  if (!checkpoint.empty())
    return read_checkpoint(files, root, checkpoint, std::move(walk), options);

  std::map<std::string, Contents> referrers = read_referrers(files, root, walk.files, options);
  make_names_unique(path, walk.files);
  Contents contents{{}, true, "directory", std::move(walk.skipped)};
  contents.tensors.reserve(walk.files.size());
  for (const FoundFile& file : walk.files) {
    const auto read = referrers.find(file.relative);
    contents.append(read != referrers.end()
                        ? std::move(read->second)
                        : read_member(files, root + file.relative, file.name(), options));
    check_tensor_count(path, contents.tensors.size());
  }
  if (contents.tensors.empty()) fail("{}: holds no tensor files", path);
  require_unique_names(path, contents);
  return contents;
}

}  // namespace tensoreval
