#include "lib/io/detect.h"

#include <algorithm>
#include <unordered_set>

#include "lib/base/fail.h"
#include "lib/base/parse.h"
#include "lib/io/files/input.h"
#include "lib/io/foreign.h"
#include "lib/io/formats/declared.h"
#include "lib/io/formats/torch/torch.h"
#include "lib/io/text/lines.h"
#include "lib/io/text/text.h"

namespace tensoreval {
namespace {

constexpr std::string_view kRawExtensions = ".bin .raw .dat";

/// The length of the longest of the extensions that the path ends in; 0 for none.
std::size_t extension_length(std::string_view path, std::string_view extensions) {
  const auto same_letter = [](char lower, char any) {
    return lower == (any >= 'A' && any <= 'Z' ? any - 'A' + 'a' : any);
  };
  std::size_t longest = 0;
  while (!extensions.empty()) {
    const std::string_view extension = extensions.substr(0, extensions.find(' '));
    extensions.remove_prefix(std::min(extensions.size(), extension.size() + 1));
    if (path.size() >= extension.size() &&
        std::equal(extension.rbegin(), extension.rend(), path.rbegin(), same_letter)) {
      longest = std::max(longest, extension.size());
    }
  }
  return longest;
}

std::string_view without_gz(std::string_view path) {
  return path.substr(0, path.size() - extension_length(path, ".gz"));
}

const Format* promised_format(std::string_view path) {
  for (const Format& format : formats()) {
    if (has_extension(path, format.extensions)) return &format;
  }
  return nullptr;
}

/// Also accepts an extension as the name, so that `--format csv` works.
const Format& format_named(std::string_view name) {
  const std::string wanted = lower_case(name);
  for (const Format& format : formats()) {
    if (format.name == wanted) return format;
  }
  if (const Format* format = promised_format("." + wanted)) return *format;
  std::vector<std::string> names;
  for (const Format& format : formats()) names.emplace_back(format.name);
  fail("--format: '{}' is not a format; choose from {}", name, join(names, " "));
}

void check_stored_tensor(const StoredTensor& stored) {
  const Tensor& tensor = stored.tensor;
  check_name_size(*stored.path, stored.name.size());
  declared_count(*stored.path, stored.name, tensor.shape);
  if (stored.unreadable.empty() && !tensor.is_in_bounds()) {
    fail("{}: is cut short or damaged: the values of {} {} do not fit in the {} bytes that it has",
         stored.name.empty() ? *stored.path : *stored.path + ":" + stored.name,
         name_of(tensor.dtype), shape_text(tensor.shape), tensor.source->size());
  }
}

Contents checked(Contents contents, const Format& format, const InputFile& file) {
  if (contents.format.empty()) contents.format = format.name;
  check_tensor_count(file.path, contents.tensors.size());
  const auto path = std::make_shared<const std::string>(file.path);
  for (StoredTensor& stored : contents.tensors) {
    if (!stored.path) stored.path = path;
    check_stored_tensor(stored);
  }
  if (contents.tensors.size() > 1) {
    std::unordered_set<std::string_view> names(contents.tensors.size());
    for (const StoredTensor& stored : contents.tensors) {
      if (!names.insert(stored.name).second) {
        fail("{}: two tensors are named '{}'", file.path, stored.name);
      }
    }
  }
  return contents;
}

/// Why a reader refused the file, without the file's name in front.
std::string_view cause_of(const Error& error, const InputFile& file) {
  std::string_view cause = error.what();
  if (cause.starts_with(file.path + ": ")) cause.remove_prefix(file.path.size() + 2);
  return cause;
}

bool applies(const Format& format, const FormatOptions& options) {
  return !format.is_general || !options.has_offset;
}

Resemblance resemblance_to(const Format& format, std::string_view head, std::int64_t size,
                           const FormatOptions& options) {
  if (!applies(format, options)) return Resemblance::none;
  if (format.resembles != nullptr) return format.resembles(head, options);
  return format.recognises != nullptr && format.recognises(head, size) ? Resemblance::possible
                                                                       : Resemblance::none;
}

Contents read_by_bytes(const InputFile& file, std::string_view name, std::string_view head,
                       const FormatOptions& options) {
  const std::int64_t size = file.source->size();
  if (!options.has_offset) {
    refuse_foreign_bytes(file.path, head, size);
    // torch.save is often given a name that ends in .pkl or .tar, and text one in .mat.
    const bool is_torch = recognises_torch(head, size) && !has_extension(name, ".pt2 .distcp");
    if (!is_torch && !recognises_text(head, size)) refuse_foreign_name(file.path, name);
  }
  std::vector<std::string> doubts;
  for (const Format& format : formats()) {
    const Resemblance resemblance = resemblance_to(format, head, size, options);
    if (resemblance == Resemblance::none) continue;
    Contents contents;
    try {
      contents = format.read(file, options);
    } catch (const RecognisedFileError&) {
      throw;
    } catch (const Error& error) {
      if (resemblance == Resemblance::certain) throw;
      doubts.push_back(fmt::format("{}: starts like {}, but was read as raw ({})", file.path,
                                   format.name, cause_of(error, file)));
      continue;
    }
    return checked(std::move(contents), format, file);
  }
  if (!options.has_offset) refuse_other_archive(file.path, head);
  const Format& raw = format_named("raw");
  Contents contents = checked(raw.read(file, options), raw, file);
  contents.skipped = std::move(doubts);
  return contents;
}

Contents read_as_named(const InputFile& file, std::string_view name, const FormatOptions& options) {
  const Format* format = promised_format(name);
  // For a .gz file, --format applies to the decompressed content.
  if (options.format && (format == nullptr || format->name != "gzip")) {
    format = &format_named(*options.format);
    return checked(format->read(file, options), *format, file);
  }
  const std::string head = read_head(*file.source);
  if (!options.has_offset) refuse_lfs_pointer(file.path, head);
  if (format == nullptr || !applies(*format, options) ||
      (format->confirms != nullptr && !format->confirms(head))) {
    return read_by_bytes(file, name, head, options);
  }
  try {
    return checked(format->read(file, options), *format, file);
  } catch (const Error&) {
    // A file with the wrong extension is better named for what it is.
    if (format->name != "text") refuse_foreign_bytes(file.path, head, file.source->size());
    throw;
  }
}

}  // namespace

Contents read_file(const InputFile& file, const FormatOptions& options) {
  return read_as_named(file, file.path, options);
}

Contents read_inflated_file(const InputFile& file, const FormatOptions& options) {
  FormatOptions inner = options;
  if (inner.format && format_named(*inner.format).name == "gzip") inner.format.reset();
  return read_as_named(file, without_gz(file.path), inner);
}

std::string_view without_format_extension(std::string_view path) {
  const std::string_view unpacked = without_gz(path);
  std::size_t length = extension_length(unpacked, kRawExtensions);
  for (const Format& format : formats()) {
    length = std::max(length, extension_length(unpacked, format.extensions));
  }
  return length < unpacked.size() ? unpacked.substr(0, unpacked.size() - length) : path;
}

bool has_general_extension(std::string_view path) {
  const Format* const format = promised_format(without_gz(path));
  return format != nullptr && format->is_general;
}

bool has_extension(std::string_view path, std::string_view extensions) {
  return extension_length(path, extensions) > 0;
}

}  // namespace tensoreval
