#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "lib/inputs/text_fit.h"
#include "lib/io/files/input.h"
#include "lib/io/text/lines.h"
#include "lib/tensor/tensor_reader.h"
#include "tests/unit/files/opening.h"

namespace tensoreval::testing {
namespace {

using namespace std::string_literals;

std::string as_utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8U : unit & 0xFFU);
    bytes += static_cast<char>(big_endian ? unit & 0xFFU : unit >> 8U);
  }
  return bytes;
}

struct TextCase {
  std::string text;
  Shape shape;
  std::vector<double> values;
  DType dtype = DType::f64;
};

void check_reading(const TextCase& expected, const FormatOptions& options = {}) {
  INFO(expected.text.substr(0, 200));
  const Scratch scratch;
  Contents contents = open_written(scratch, "a.csv", expected.text, options);
  StoredTensor& stored = contents.tensors.at(0);
  fit_text_alone(stored, {}, contents.skipped);
  CHECK(stored.unreadable.empty());
  CHECK(stored.tensor.shape == expected.shape);
  CHECK(stored.tensor.dtype == expected.dtype);
  CHECK((values_of(stored.tensor) == expected.values));
}

TEST_CASE("A matrix reads the same however it was saved") {
  const std::vector<std::string> forms = {
      "1.5,-2,3\n4,5,0.25\n",
      "1.5,-2,3\n4,5,0.25",
      "1.5,-2,3\r\n4,5,0.25\r\n",
      "1.5,-2,3\r4,5,0.25\r",
      "1.5,-2,3\r\r\n4,5,0.25\r\r\n",
      "\uFEFF1.5,-2,3\n\uFEFF4,5,0.25\n",
      as_utf16(u"\uFEFF1.5\t-2\t3\r\n4\t5\t0.25\r\n", false),
      as_utf16(u"\uFEFFcaf\u00E9 \U0001F600\n1.5,-2,3\n4,5,0.25\n", true),
      as_utf16(u"1.5,-2,3\n4,5,0.25\n", false),
      "1.5\t-2\t3\n4\t5\t0.25\n",
      "1.5\t-2\t3\t\n4\t5\t0.25\t\n",
      "1,5\t-2\t3\n4\t5\t0,25\n",
      "1.5 -2\t3\n4\t5 0.25\n",
      "  1.5   -2  3 \n  4      5  0.25\n",
      "1.5, -2 ,3\n 4,\t5, 0.25 \n",
      "1.5;-2;3\n4;5;0.25\n",
      "1,5;-2;3\n4;5;0,25\n",
      "1,500;-2;3;\n4;5;2,5E-1;\n",
      "sep=;\n1,5;-2;3\n4;5;0,25\n",
      "1.5,-2,3,\n4,5,0.25,\n",
      "\"1.5\",\"-2\",\"3\"\n\"4\",'5',\"0.25\"\n",
      "\"1,5\",-2,3\n4,5,\"0,25\"\n",
      "+1.5,-2.,3e0\n4.0E+00,+5,.25\n",
      "\n\n1.5,-2,3\n \t \n4,5,0.25\n\n\n",
      "# made by: numpy 2\n1.5,-2,3  # first: 1\n  # more\n4,5,0.25\n#####\n",
      "Scores\n,,\n1.5,-2,3\n4,5,0.25\n",
      "Scores,,\n,,\n1.5,-2,3\n4,5,0.25\n",
      ";;\nScores\n;;\na;b;c\n1,5;-2;3\n4;5;0,25\n",
      "a,b,c,\n1.5,-2,3,\n4,5,0.25,\n",
      "\"first\r\nname\",\"b #2\",c\r\n1.5,-2,3\r\n4,5,0.25\r\n",
      "text,a,b,c\n\"one,\n7,8,9\n\n\"\"# two\"\"\",1.5,-2,3\n\"x #y\",4,5,0.25 # z,\"\n",
      "text,a,b,c\nphoto #3 #b,1.5,-2,3\nphoto #4,4,5,0.25\n",
      "text;a;b;c\nhello, #you;1,5;-2;3\nb;4;5;0,25\n",
      "text,a,b,c\nso far; so good,1.5,-2,3\nb,4,5,0.25\n",
      "a\tb\tc\ttext\n1.5\t-2\t3\tso far; so good\n4\t5\t0.25\tb\n",
      "a; b, or so; c; kind\n1,5; -2; 3; x\n4; 5; 0,25; y\n",
      "top; mean; IoU 0,5\n1,5; -2; 3\n4; 5; 0,25\n",
      "text,a,b,c\nso far; take 3,1.5,-2,3\nb,4,5,0.25\n",
      "a,b,c # of 1,2\n1.5,-2,3 #a,1\n4,5,0.25\n",
      "text\ta\tb\tc\nred, green, blue, #4\t1.5\t-2\t3\nb\t4\t5\t0.25\n",
      "a,b,c,note\n1.5,-2,3,\"so\nfar\"\n4,5,0.25,\"so\ngood\"",
      "\"Scores\n\"a\",\"b\",\"c\"\n1.5,-2,3\n4,5,0.25\n",
      "\"Scores\n1.5,-2,3\n4,5,0.25\n",
      "a,b,c\n1.5,-2,3\n4,5,0.25\n",
      "1.5|-2|3\n4|5|0.25\n",
      "1.5,-2,3\r\n4,5,0.25\r\n,,\r\n,,\r\n\x1a",
      "a,kind,b,c\n1.5,x,-2,3\n4,\"y, z\",5,0.25\n",
      "01.jpg 1.5 -2 3\n02.jpg 4 5 0.25\n",
      "Scores of run 3\nModel: lenet,,\n\nclass 0,class 1,\"a, b\"\n1.5,-2,3\n4,5,0.25\n",
      "0,1,2\n1.5,-2,3\n4,5,0.25\n",
      "Scores\n0,1,2\n1.5,-2,3\n4,5,0.25\n",
      ",0,1,2\n0,1.5,-2,3\n1,4,5,0.25\n",
      "\t0\t1\t2\n0\t1.5\t-2\t3\n1\t4\t5\t0.25\n",
      ";a;b;c\nx.png;1,5;-2;3\ny.png;4;5;0,25\n",
      ",a,b,c\n12:30,1.5,-2,3\n12:31,4,5,0.25\n",
      "Unnamed: 0,a,b,c\n7,1.5,-2,3\n9,4,5,0.25\n",
      "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",1.5,-2,3\n\"2\",4,5,0.25\n"};
  for (const std::string& form : forms) check_reading({form, {2, 3}, {1.5, -2, 3, 4, 5, 0.25}});
}

TEST_CASE("Text takes its shape and type from how it is written") {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const std::vector<TextCase> cases = {
      {"7", {1}, {7}, DType::i64},
      {"1,-2,3\n", {3}, {1, -2, 3}, DType::i64},
      {"label\n1\n2\n3\n", {3}, {1, 2, 3}, DType::i64},
      {"0,1\n2,3\n", {2, 2}, {0, 1, 2, 3}, DType::i64},
      {"1\n2.0\n", {2}, {1, 2}},
      {"0,5;\n0,05;\n", {2}, {0.5, 0.05}},
      {"0\n0.5\n1.0\n", {2}, {0.5, 1}},
      {"0\n0.5\n1\n", {3}, {0, 0.5, 1}},
      {"0\n0.31\n1.27\n", {3}, {0, 0.31, 1.27}},
      {"0\n0.31234567\n", {1}, {0.31234567}},
      {"\t0\n0\t1.5\n1\t2\n", {2}, {1.5, 2}},
      {"\t0\n\t1\n", {2}, {0, 1}, DType::i64},
      {"0: 1.5\n1: 2\n", {2}, {1.5, 2}},
      {"y[1]: 3\ny[2]: 4\n", {2}, {3, 4}, DType::i64},
      {"a,b\n0,1\n0.5,2\n", {2, 2}, {0, 1, 0.5, 2}},
      {",0\n0,3\n1,4\n", {2}, {3, 4}, DType::i64},
      {"inf,-Infinity,1e999,-1e999,1e-999", {5}, {kInfinity, -kInfinity, kInfinity, -kInfinity, 0}},
      {"1,9223372036854775808", {2}, {1, 0x1p63}, DType::u64},
      {"-1,9223372036854775808", {2}, {-1, 0x1p63}},
      {"9223372036854775808,-1", {2}, {0x1p63, -1}},
      {"-9223372036854775808", {1}, {-0x1p63}, DType::i64},
      {"1,18446744073709551616", {2}, {1, 0x1p64}}};
  for (const TextCase& each : cases) check_reading(each);
}

TEST_CASE("Text keeps large integers exact, and reads every spelling of NaN") {
  const Scratch scratch;
  const Tensor large = open_written(scratch, "a.txt", "9007199254740993").tensors[0].tensor;
  CHECK(TensorReader(large).at({0}).text() == "9007199254740993");
  const auto values =
      values_of(open_written(scratch, "b.txt", "nan,NaN,-nan(ind)").tensors[0].tensor);
  CHECK(std::count_if(values.begin(), values.end(), [](double v) { return std::isnan(v); }) == 3);
  // As Visual C++ prints it; a first line of them is no header.
  CHECK(open_written(scratch, "c.txt", "-nan(ind),nan(snan)\n1,2").tensors[0].tensor.count() == 4);
}

TEST_CASE("The option --header decides what the first line is") {
  check_reading({"0,1\n0.5,2\n", {2, 2}, {0, 1, 0.5, 2}}, {.header = false});
  check_reading({"0,1\n5,2\n", {2}, {5, 2}, DType::i64}, {.header = true});
  check_reading({"# note\nN/A,10\n0,1\n0.5,2\n", {2, 2}, {0, 1, 0.5, 2}}, {.header = true});
  CHECK(contains(opening_error("a.csv", "a,b\n1,2\n", {.header = false}), "line 1, cell 1: 'a'"));
}

TEST_CASE("Junk in text is refused with its line and cell") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"1,2,x3", "a.csv: line 1, cell 3: 'x3' is not a number"},
      {"x1,2,3\n4,5,6", "line 1, cell 1: 'x1' is not a number; if the line is a header"},
      {"1,2\r\n\r\n3,4 5", "line 3, cell 2: '4 5'"},
      {"1,2\na,b\n3,4", "line 2, cell 1: 'a'"},
      {"1.2.3\n4", "line 1, cell 1: '1.2.3'"},
      {"[1,2]\n3,4", "line 2: '3' stands outside any list"},
      {"1,5;2\n#ZAHL!;3\n2,5;4", "line 2, cell 1: '#ZAHL!'"},
      {"1\n#\u00A1NUM!\n2", "line 2, cell 1"},
      {"1,2\n####,3", "line 2, cell 1: '####'"},
      {"a,b\nx1,2\n3,4", "line 2, cell 1: 'x1'"},
      {"0x10\n4", "line 1, cell 1: '0x10'"},
      {"1,+-2", "line 1, cell 2"},
      {"1,-+2", "line 1, cell 2"},
      {"1,2e", "line 1, cell 2"},
      {"1,50%", "line 1, cell 2"},
      {"N/A\n1\n2", "line 1, cell 1: 'N/A' is not a number; write nan"},
      {"None,null\n1,2", "line 1, cell 1: 'None'"},
      {"True\n1", "line 1, cell 1: 'True'"},
      {"\u221E,-\u221E\n1,2", "line 1, cell 1"},
      {"1\n#N/A\n2", "line 2, cell 1: '#N/A'"},
      {"1 2\n3 #DIV/0!", "line 2, cell 2: '#DIV/0!'"},
      {"1,,3", "line 1, cell 2: the cell is empty"},
      {",1.5\n2,3", "line 1, cell 1: the cell is empty"},
      {"1\t2\t3\n4\t\t6", "line 2, cell 2: the cell is empty"},
      {"1\t2\n\t\n3\t4", "line 2, cell 1: the cell is empty"},
      {"1,2\n,\n3,4", "line 2, cell 1: the cell is empty"},
      {"1\n\"\"\n2", "line 2, cell 1: the cell is empty"},
      {"1,2,3\n4,5,", "line 2, cell 3: the cell is empty"},
      {"1,2,\n4,5,6", "line 1, cell 3: the cell is empty"},
      {",a,b\n0,1\n1,2", "line 2 has 2 cells, but the header has 3"},
      {"a,b\n1,\n2,", "line 2, cell 2: the cell is empty"},
      {"a,b\n,\n1,2", "line 2, cell 1: the cell is empty"},
      {"\u22121.5\n2", "line 1, cell 1"},
      {"score\n\uFF13\n2", "line 2, cell 1"},
      {"<0.001\n2", "line 1, cell 1"},
      {"1.234;2,5", "both decimal commas and points"},
      {"\"1,234\",5", "line 1, cell 1: its comma may be a decimal mark or group thousands"},
      {"0,5\n0,05", "line 2, cell 1: '0,05' may be one value with a decimal comma"},
      {"a:1,2\n3,4", "line 2 has no name"},
      {"1,2\na:3,4", "either all lines are name:v,v,v or none is"},
      {"a:x,2\nb:1,2", "line 1, cell 1: 'x'"},
      {"a:1\na:2", "two tensors are named 'a'"},
      {"cat\ndog", "line 1, cell 1: 'cat' is not a number"},
      {"a\0b\n1"s, "binary data"},
      {"\xFF\xFE"
       "1",
       "UTF-16"},
      {"\xFF\xFE\x00\xDC"s, "UTF-16"},
      {"", "holds no numbers"},
      {"# nothing\n\n", "holds no numbers"}};
  for (const auto& [text, cause] : cases) {
    const std::string message = opening_error("a.csv", text);
    INFO(text << "\ngave: " << message);
    CHECK(contains(message, cause));
  }
}

TEST_CASE("Skipped lines and columns are listed") {
  const Scratch scratch;
  const std::string path = scratch.path("a.csv");
  CHECK(open_written(scratch, "a.csv", "# note\nTitle\n,a\n0,1\n").skipped ==
        std::vector<std::string>{
            path + ": line 2, the heading 'Title'", path + ": line 3, the heading ',a'",
            path + ": the first column, an index", path + ": line 1, a comment"});
}

TEST_CASE("Ragged lines are no matrix, but remain usable as lines") {
  const Scratch scratch;
  const StoredTensor stored = open_written(scratch, "a.csv", "1\n\n2,3,4\n5,6\n").tensors.at(0);
  CHECK(stored.unreadable == "line 3 has 3 values, but line 1 has 1");
  CHECK(stored.lines->counts == std::vector<std::int64_t>{1, 3, 2});
  CHECK(values_of(stored.lines->values) == counting_values(6, 1));
}

TEST_CASE("Named lines are a set, and a name ends at the last colon") {
  const Scratch scratch;
  const Contents contents = open_written(
      scratch, "a.txt", "Outputs:\nconv/Relu:0:1,2.5\n# skip: 1\nlayer #2, b: 3 # c\nnone:\n");
  CHECK(contents.is_set);
  CHECK(tensor_names(contents) == std::vector<std::string>{"conv/Relu:0", "layer #2, b", "none"});
  CHECK(values_of(contents.tensors[0].tensor) == std::vector<double>{1, 2.5});
  CHECK(values_of(contents.tensors[1].tensor) == std::vector<double>{3});
  CHECK(contents.tensors[2].tensor.shape == Shape{0});
}

TEST_CASE("Lines longer than any buffer read whole, and turn real at their very end") {
  constexpr std::int64_t kCount = 200'000;
  std::vector<double> values = counting_values(kCount, 1'000'000);
  values.push_back(0.5);
  for (const char* separator : {",", " ", "; "}) {
    std::string line;
    for (const double value : values) line += fmt::format("{}{}", value, separator);
    check_reading({fmt::format("# {0}\r\n{0}\r\n", line), {kCount + 1}, values});
  }
  CHECK(contains(opening_error("a.csv", "1," + std::string(3'000'000, '1')), "line 1, cell 2"));
}

TEST_CASE("Rows are read whole, and lines counted, across any number of buffers") {
  const std::string name = GENERATE(""s, "\"a name,\n\"\"in\"\"\n3 lines\","s);
  constexpr int kRows = 50'000;
  TextCase expected = {name.empty() ? "" : "name,value\n", {kRows}, {}};
  for (int row = 0; row < kRows; ++row) {
    expected.values.push_back(row + 0.5);
    expected.text += fmt::format("{}{}{}\n", name, row + 0.5, row % 1000 == 7 ? " # note" : "");
  }
  check_reading(expected);
  const auto line = 1 + std::count(expected.text.begin(), expected.text.end(), '\n');
  CHECK(contains(opening_error("a.csv", expected.text + name + "1.2.3\n"),
                 fmt::format("line {}, ", line)));
}

TEST_CASE("A small text file is given as UTF-8 with plain line ends") {
  InputFiles inputs;
  const Scratch scratch;
  scratch.write("a", as_utf16(u"\uFEFF\u00E9\u20AC\U0001F600\r\nb\r", false));
  CHECK(read_text_file(inputs, scratch.path("a")) == "\xC3\xA9\xE2\x82\xAC\xF0\x9F\x98\x80\nb\n");
  // A \r\n at every even and every odd offset, so that one straddles the end of a block.
  std::string returns;
  for (int i = 0; i < 100'000; ++i) returns += "\r\n";
  scratch.write("b", returns + "x" + returns);
  CHECK((read_text_file(inputs, scratch.path("b")) ==
         std::string(100'000, '\n') + "x" + std::string(100'000, '\n')));
  scratch.write("c", small_npy());
  CHECK(contains(error_of([&] { read_text_file(inputs, scratch.path("c")); }), "binary data"));
}

}  // namespace
}  // namespace tensoreval::testing
