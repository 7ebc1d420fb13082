#include "tests/cli/inputs/reading.h"

namespace tensoreval::testing {

TEST_CASE("the other input's count says whether a first 0 is a header") {
  const Scratch scratch;
  for (const char* last : {"1.25", "1.2500000"}) {
    scratch.write("t.txt", std::string("0\n0.5\n") + last);
    check_reads_as(scratch, "t.txt", DType::f32, {3}, {0, 0.5, 1.25});
    check_reads_as(scratch, "t.txt", DType::f32, {2}, {0.5, 1.25});
  }
  expect(scratch, "stats t.txt",
         {{"--min min=0.1", 2, "--header"},
          {"--min min=0.1 --header yes", 0},
          {"--min min=0.1 --shape 3", 1},
          {"--max nan=0", 0}});
  scratch.write("ids.txt", "0\n7\n9\n");
  scratch.write_npy("ids.npy", DType::i32, {2}, {7, 9});
  expect(scratch, "diff ids.npy ids.txt", {{"", 1}, {"--test-header yes", 0}});
}

TEST_CASE(
    "empty rows below a table are dropped, unless they might be the NaN that a gate looks for") {
  const Scratch scratch;
  scratch.write("t.csv", "a,b\n1,2\n,\n");
  check_reads_as(scratch, "t.csv", DType::f32, {2}, {1, 2});
  expect(scratch, "stats t.csv --max nan=0", {{"", 2, "as pandas writes NaN"}, {"--shape 2", 0}});
}

TEST_CASE("text may wrap a vector, or flatten the leading axes") {
  const Scratch scratch;
  scratch.write("wrapped.txt", "0 1 2 3 4\n5 6 7 8 9\n10 11\n");
  scratch.write("rows.txt", "0 1 2\n3 4 5\n6 7 8\n9 10 11\n");
  check_reads_as(scratch, "wrapped.txt", DType::f32, {3, 4}, counting_values(12));
  check_reads_as(scratch, "rows.txt", DType::f32, {12}, counting_values(12));
  check_reads_as(scratch, "rows.txt", DType::f32, {2, 2, 3}, counting_values(12));
  scratch.write_npy("wide.npy", DType::f32, {3, 4}, counting_values(12));
  scratch.write_npy("long.npy", DType::f32, {15}, counting_values(15));
  expect(scratch, "diff",
         {{"wide.npy rows.txt", 1}, {"long.npy wrapped.txt", 2, "line 3 has 2 values"}});
}

TEST_CASE("the columns of two tables are paired by their names") {
  const Scratch scratch;
  scratch.write("g.csv", "file,cat,dog\na,0.9,0.1\nb,0.7,0.3\n");
  scratch.write("moved.csv", "dog,cat,file\n0.1,0.9,a\n0.3,0.7,b\n");
  scratch.write("mislabelled.csv", "file,dog,cat\na,0.9,0.1\nb,0.7,0.3\n");
  scratch.write("renamed.csv", "x,y\n0.9,0.1\n0.7,0.3\n");
  scratch.write("partly.csv", "dog,bird\n0.9,0.1\n0.7,0.3\n");
  scratch.write("others.csv", "file,cat,dog\nb,0.9,0.1\nc,0.7,0.3\n");
  scratch.write("shuffled.csv", ",cat,dog\nb,0.9,0.1\na,0.7,0.3\n");
  scratch.write("numpy.csv", "# Dog,Cat\n0.9,0.1\n0.7,0.3\n");
  scratch.write("counted.csv", "file,0,1\na,0.9,0.1\nb,0.7,0.3\n");
  expect(scratch, "diff",
         {{"g.csv shuffled.csv", 2, "another order"},
          {"g.csv numpy.csv", 1},
          {"renamed.csv counted.csv", 0},
          {"counted.csv counted.csv --column 2", 2, "--header"}});
  expect(scratch, "diff g.csv",
         {{"moved.csv", 0},
          {"mislabelled.csv", 1},
          {"renamed.csv", 0},
          {"partly.csv", 2, "'dog' stands elsewhere"},
          {"others.csv", 2, "words differ"},
          {"others.csv --column cat,dog", 0},
          {"mislabelled.csv --golden-column dog,cat --test-column 3,2", 0}});
  check_reads_as(scratch, "g.csv --test-column dog,cat", DType::f32, {2, 2}, {0.1, 0.9, 0.3, 0.7});
}

TEST_CASE("whatever is skipped or left out is counted in the verdict's line") {
  const Scratch scratch;
  scratch.write("t.txt", "# note\na:1,2\nb:3\nc:4\n");
  CHECK(scratch.run("diff t.txt t.txt --skip c -q").out ==
        "PASS  all 2 tensors pass; 1 tensor left out; 1 item skipped\n");
  expect(scratch, "stats t.txt", {{"--only a", 0, R"({"left_out": 2})"}});
}

TEST_CASE("an order may be a column of a table") {
  const Scratch scratch;
  scratch.write("t.txt", "a:1\nb, c:2\n");
  scratch.write("order.csv", "step,Name\n1,\"b, c\"\n2,a\n");
  CHECK(scratch.run("stats t.txt --order order.csv --json").json()["tensors"][0]["name"] == "b, c");
}

TEST_CASE("a name cannot become a command of the CI job's log") {
  const Scratch scratch;
  for (const std::string name : {"::error::x", "a ##[error]x", "##vso[task.complete]"}) {
    scratch.write("g.safetensors", safetensors_of({{name, {1}, {1}}, {"b", {1}, {1}}}));
    scratch.write("t.safetensors", safetensors_of({{name, {1}, {2}}, {"b", {1}, {1}}}));
    const Outcome log = scratch.shell(
        "(tensoreval diff g.safetensors t.safetensors; tensoreval print g.safetensors --full) >log;"
        "grep -c -e 'error' -e vso log; grep -E '^ *::|##(vso)?\\[' log");
    CHECK((log.exit_code == 1 && log.out != "0\n"));
  }
}

TEST_CASE("an evident decimal comma is refused whatever follows it on its line") {
  check_unreadable("t.txt",
                   {{"0,05 \n1,5 \n", "decimal comma"}, {"0,05 # a\n1,5\n", "decimal comma"}});
}

TEST_CASE("a zero keeps its sign among reals, wherever it stands") {
  const Scratch scratch;
  scratch.write("t.txt", "1 -0 0 0.5 -0\n");
  REQUIRE(scratch.run("dump t.txt t.bin").exit_code == 0);
  CHECK(scratch.read("t.bin") == stored_bytes(DType::f64, {1, -0.0, 0, 0.5, -0.0}));
}

}  // namespace tensoreval::testing
