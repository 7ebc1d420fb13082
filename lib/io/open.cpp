#include "lib/io/open.h"

#include <sys/stat.h>

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/base/nearest.h"
#include "lib/io/detect.h"
#include "lib/io/directory.h"
#include "lib/io/files/input.h"
#include "lib/io/quantised/dequantise.h"

namespace tensoreval {
namespace {

bool exists_as_typed(const std::string& path) {
  struct stat status {};
  return path == "-" || ::lstat(path.c_str(), &status) == 0;
}

Contents open_path(InputFiles& files, const std::string& path, const FormatOptions& options) {
  if (path == "-") return read_file({"stdin", files.open(path), &files}, options);
  struct stat status {};
  if (::stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode)) {
    return read_directory(files, path, options);
  }
  return read_file({path, files.open(path), &files, S_ISREG(status.st_mode)}, options);
}

[[noreturn]] void fail_for_name(const Contents& contents, const std::string& path,
                                const std::string& name) {
  std::vector<std::string> names;
  for (const StoredTensor& stored : contents.tensors) {
    if (!stored.name.empty()) names.push_back(stored.name);
  }
  if (names.empty()) fail("{}: holds no named tensors; leave out ':{}'", path, name);
  if (const std::optional<std::string> nearest = nearest_name(name, names)) {
    fail("{}: has no tensor named '{}'; did you mean '{}'?", path, name, *nearest);
  }
  fail("{}: has no tensor named '{}'; tensoreval print lists its tensors, such as '{}'", path, name,
       names.front());
}

Contents open_member(InputFiles& files, const std::string& path, const std::string& name,
                     FormatOptions options) {
  // Named lines are then a set, and not samples with their labels.
  options.label_columns = {};
  Contents whole = open_path(files, path, options);
  for (const Neighbour& neighbour : whole.neighbours) {
    if (name.starts_with(without_format_extension(neighbour.name))) whole.append(neighbour.read());
  }
  if (options.dequantises) dequantise(files, whole);
  const auto found = std::find_if(whole.tensors.begin(), whole.tensors.end(),
                                  [&](const StoredTensor& stored) { return stored.name == name; });
  if (found == whole.tensors.end()) fail_for_name(whole, path, name);
  Contents member;
  member.format = whole.format;
  member.tensors.push_back(std::move(*found));
  return member;
}

}  // namespace

std::string path_in_operand(const std::string& operand) {
  if (exists_as_typed(operand)) return operand;
  // Paths and names may both hold colons, so the longest path that exists wins.
  for (std::size_t colon = operand.rfind(':'); colon != std::string::npos && colon > 0;
       colon = operand.rfind(':', colon - 1)) {
    if (exists_as_typed(operand.substr(0, colon))) return operand.substr(0, colon);
  }
  return operand;
}

Contents open_contents(InputFiles& files, const std::string& operand,
                       const FormatOptions& options) {
  if (operand.empty()) fail("the name of an input file is empty");
  const std::string path = path_in_operand(operand);
  return path == operand ? open_path(files, path, options)
                         : open_member(files, path, operand.substr(path.size() + 1), options);
}

std::string file_stem(const std::string& path) {
  if (path == "-") return "stdin";
  std::string_view name = path;
  while (name.size() > 1 && name.ends_with('/')) name.remove_suffix(1);
  name.remove_prefix(name.rfind('/') + 1);
  return std::string(without_format_extension(name));
}

}  // namespace tensoreval
