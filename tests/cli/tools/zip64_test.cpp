#include <fstream>

#include "lib/io/writers/writer.h"
#include "tests/support/catch.h"
#include "tests/support/scratch.h"

namespace tensoreval::testing {
namespace {

constexpr std::int64_t kHoleBytes = 1 << 18;

/// Leaves a hole for each piece of that size, so that a vast file takes no room.
class SparseFile final : public Sink {
 public:
  explicit SparseFile(const std::string& path) : file_(path, std::ios::binary) {}

  void write(std::string_view bytes) override {
    if (bytes.size() == kHoleBytes) {
      file_.seekp(kHoleBytes, std::ios::cur);
    } else {
      file_ << bytes << std::flush;
    }
  }

 private:
  std::ofstream file_;
};

TEST_CASE("An .npz with a member and an offset past 2 GiB is written as zip64") {
  constexpr std::int64_t kZeros = std::int64_t{1} << 31;
  const auto zeros_then_seven = [](Sink& sink) {
    const std::string zeros(kHoleBytes, '\0');
    for (std::int64_t done = 0; done < kZeros; done += kHoleBytes) sink.write(zeros);
    sink.write("\x07");
  };
  const std::vector<OutputTensor> tensors = {
      {"vast", DType::u8, {kZeros + 1}, zeros_then_seven},
      {"after", DType::u8, {1}, [](Sink& sink) { sink.write("\x09"); }}};
  const Scratch scratch;
  SparseFile file(scratch.path("t.npz"));
  write_npz({"t.npz", tensors, file});
  CHECK(scratch.run("print t.npz --style numpy -q").out == "[0 0 0 ... 0 0 7]\n[9]\n");
}

}  // namespace
}  // namespace tensoreval::testing
