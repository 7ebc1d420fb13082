#include <zlib.h>

#include <algorithm>

#include "tests/support/containers.h"

namespace tensoreval::testing {

std::string little_endian(std::uint64_t value, int size) {
  std::string bytes;
  for (int at = 0; at < size; ++at) bytes += static_cast<char>(value >> (8 * at));
  return bytes;
}

std::string big_endian(std::uint64_t value, int size) {
  std::string bytes = little_endian(value, size);
  std::reverse(bytes.begin(), bytes.end());
  return bytes;
}

std::string repeated(std::string_view text, std::int64_t times) {
  std::string whole;
  for (; times > 0; --times) whole += text;
  return whole;
}

std::string noise_bytes(std::int64_t count) {
  std::string bytes(count, '\0');
  std::uint32_t state = 1;
  for (char& byte : bytes) {
    state = state * 1664525U + 1013904223U;
    byte = static_cast<char>(state >> 24U);
  }
  return bytes;
}

std::string deflated(std::string_view bytes, bool is_bare) {
  uLong size = compressBound(bytes.size());
  std::string stream(size, '\0');
  compress(reinterpret_cast<Bytef*>(stream.data()), &size,
           reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  return is_bare ? stream.substr(2, size - 6) : stream.substr(0, size);
}

std::string zip_file(const ZipFiles& files, ZipForm form) {
  const auto le = little_endian;
  const auto field = [&](std::uint64_t value, int size) {
    return le(form.zip64 ? ~std::uint64_t{0} : value, size);
  };
  std::string archive;
  std::string directory;
  for (const auto& [name, bytes] : files) {
    const std::string data = form.deflate ? deflated(bytes, true) : bytes;
    const uLong crc = crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
    const std::string common = le(45, 2) + le(0, 2) + le(form.deflate ? 8 : 0, 2) + le(0, 4) +
                               le(crc, 4) + field(data.size(), 4) + field(bytes.size(), 4) +
                               le(name.size(), 2);
    const std::string sizes = le(bytes.size(), 8) + le(data.size(), 8);
    const std::string central =
        form.zip64 ? le(1, 2) + le(24, 2) + sizes + le(archive.size(), 8) : "";
    // The local extra field differs from the central one, as it does in real archives.
    const std::string local = form.zip64 ? le(1, 2) + le(16, 2) + sizes : "FB" + le(1, 2) + "Z";
    directory.append("PK\1\2" + le(45, 2)).append(common).append(le(central.size(), 2));
    directory.append(10, '\0').append(field(archive.size(), 4)).append(name).append(central);
    archive.append("PK\3\4" + common).append(le(local.size(), 2)).append(name).append(local);
    archive += data;
  }
  const std::uint64_t start = archive.size();
  archive += directory;
  if (form.zip64) {
    archive += "PK\6\6" + le(44, 8) + le(45, 2) + le(45, 2) + le(0, 8) + le(files.size(), 8) +
               le(files.size(), 8) + le(directory.size(), 8) + le(start, 8);
    archive += "PK\6\7" + le(0, 4) + le(start + directory.size(), 8) + le(1, 4);
  }
  return archive + "PK\5\6" + le(0, 4) + field(files.size(), 2) + field(files.size(), 2) +
         field(directory.size(), 4) + field(start, 4) + le(0, 2);
}

}  // namespace tensoreval::testing
