#include "lib/io/directory.h"

#include <sys/stat.h>

#include <filesystem>

#include "lib/base/natural_order.h"
#include "lib/base/nearest.h"
#include "tests/support/scratch.h"
#include "tests/unit/files/opening.h"

namespace tensoreval::testing {
namespace {

using Names = std::vector<std::string>;

TEST_CASE("A directory's tensors are named by relative path, in natural order") {
  const Scratch scratch;
  for (const char* name : {"d/layer10.npy", "d/layer2.NPY", "d/sub/x.bin", "d/conv.0", "d/.hidden",
                           "d/.git/a.npy", "d/config.json", "d/README", "d/sub/run.log"}) {
    scratch.write(name, small_npy());
  }
  scratch.write("d/named.csv", "z:1\na:2\n");
  const Contents contents = contents_of(scratch.path("d"), {});
  CHECK(contents.is_set);
  CHECK(tensor_names(contents) ==
        Names{"conv.0", "layer2", "layer10", "named:z", "named:a", "sub/x"});
  CHECK(*contents.tensors.back().path == scratch.path("d/sub/x.bin"));
  CHECK(contents.skipped.size() == 5);
  CHECK(contents.skipped.at(3) == scratch.path("d/config.json: not a tensor file"));
}

TEST_CASE("Natural order is a strict order in which digits count as numbers") {
  const Names sorted = {
      "",  "-1",   "0",   "00", "01",  "1",     "2",  "10",      "99999999999999999999999",
      "a", "a01b", "a1c", "a2", "a10", "a10.1", "aa", "\xC3\xA9"};
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    for (std::size_t j = 0; j < sorted.size(); ++j) {
      INFO(sorted[i] << " < " << sorted[j]);
      CHECK(natural_less(sorted[i], sorted[j]) == (i < j));
    }
  }
}

TEST_CASE("Links in a directory are followed, but not round in a circle") {
  const Scratch scratch;
  scratch.write("elsewhere/a.npy", small_npy());
  scratch.write("d/b.npy", small_npy());
  std::filesystem::create_symlink("../elsewhere", scratch.path("d/folder"));
  std::filesystem::create_symlink("b.npy", scratch.path("d/c.npy"));
  std::filesystem::create_symlink("../d", scratch.path("elsewhere/back"));
  const Contents contents = contents_of(scratch.path("d/"), {});
  CHECK(tensor_names(contents) == Names{"b", "c", "folder/a"});
  CHECK(contains(contents.skipped.at(0), "folder/back: a link to a folder that holds it"));
}

TEST_CASE("Nothing in a directory that might be a tensor is passed over") {
  const Scratch scratch;
  for (const std::string folder : {"twins", "colon", "dangling", "loop", "fifo", "junk"}) {
    scratch.write(folder + "/a.npy", small_npy());
  }
  scratch.write("twins/a.bin", "1234");
  scratch.write("colon/b.csv", "x:1");
  scratch.write("colon/b:x.csv", "1");
  std::filesystem::create_symlink("absent", scratch.path("dangling/b.npy"));
  std::filesystem::create_symlink("b.npy", scratch.path("loop/b.npy"));
  REQUIRE(mkfifo(scratch.path("fifo/b").c_str(), 0600) == 0);
  scratch.write("junk/b.npy", "junk");
  scratch.write("empty/notes.md", "");
  std::string deep = "deep";
  for (int level = 0; level < 70; ++level) deep += "/d";
  scratch.write(deep + "/a.npy", small_npy());
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"twins", "a.bin and a.npy would both be the tensor 'a'"},
      {"colon", "two tensors are named 'b:x'"},
      {"dangling", "b.npy: cannot follow it"},
      {"loop", "too many levels of symbolic links"},
      {"fifo", "b: is not a regular file"},
      {"junk", "b.npy: is not a .npy file"},
      {"empty", "holds no tensor files"},
      {"deep", "limit of 64"}};
  for (const auto& each : cases) {
    const std::string message = error_of([&] { contents_of(scratch.path(each.first), {}); });
    INFO(message);
    CHECK(contains(message, each.second));
  }
}

TEST_CASE("A directory with model.safetensors is that checkpoint") {
  const std::string header = R"({"w":{"dtype":"U8","shape":[1],"data_offsets":[0,1]}})";
  const Scratch scratch;
  scratch.write("d/model.safetensors", bytes_of<std::uint64_t>({header.size()}) + header + "x");
  scratch.write("d/merges.txt", "not numbers");
  const Contents contents = contents_of(scratch.path("d"), {});
  CHECK(tensor_names(contents) == Names{"w"});
  REQUIRE(contents.neighbours.size() == 1);
  CHECK(contents.neighbours[0].name == "merges.txt");
}

TEST_CASE("The nearest name is the likeliest slip, or none") {
  const Names names = {"h.1.attn.weight", "transformer.h.2.attn.weight", "LM_head", "conv1"};
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"h.2.attn.weight", "transformer.h.2.attn.weight"},
      {"h.1.atn.wieght", "h.1.attn.weight"},
      {"lm.head", "LM_head"},
      {"conv1:0", "conv1"},
      {"embedding", ""},
      {"", ""}};
  for (const auto& [wanted, nearest] : cases)
    CHECK(nearest_name(wanted, names).value_or("") == nearest);
}

}  // namespace
}  // namespace tensoreval::testing
