#include "tests/cli/accuracy/runs.h"
#include "tests/support/tensors.h"

namespace tensoreval::testing {

TEST_CASE("labels of every binary form give the same accuracy") {
  const Scratch folder;
  write_five_rows(folder);
  const std::vector<double> one_hot = {1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 0, 0, 0, 1};
  for (const DType dtype : {DType::u8, DType::i16, DType::i32, DType::i64, DType::f32}) {
    folder.write_raw(std::string(name_of(dtype)) + ".bin", dtype, kFiveLabels);
  }
  folder.write_npy("float.npy", DType::f16, {5, 1}, kFiveLabels);
  folder.write_npy("hot.npy", DType::boolean, {5, 3}, one_hot);
  folder.write_raw("hot.bin", DType::f32, one_hot);
  folder.write("labels-idx1-ubyte", std::string("\0\0\x08\x01\0\0\0\x05\0\x01\x02\x01\x02", 13));
  for (const std::string labels :
       {"u8.bin", "i16.bin", "i32.bin", "i64.bin", "f32.bin --labels-dtype f32", "float.npy",
        "hot.npy", "hot.bin --labels-dtype f32", "labels-idx1-ubyte"}) {
    check_metrics(folder, "accuracy s.npy " + labels, {{"accuracy", 60}, {"rows", 5}});
    check_metrics(folder, "accuracy s.bin --classes 3 " + labels, {{"accuracy", 60}, {"rows", 5}});
  }
  for (const std::string labels : {"l.txt", "hot.npy", "labels-idx1-ubyte"}) {
    check_metrics(folder, "accuracy s.bin " + labels, {{"accuracy", 60}, {"rows", 5}});
  }
  CHECK(contains(result_of(folder, "accuracy s.npy i16.bin")["assumed"].dump(), "i16"));
}

TEST_CASE("text labels may follow a name, an index or a header") {
  const Scratch folder;
  write_five_rows(folder);
  for (const char* text :
       {"0,1,2,1,2", "0.0\n1.0\n2.0\n1.0\n2.0\n", "label\n0\n1\n2\n1\n2\n",
        "17 0\n18 1\n19 2\n20 1\n21 2\n", "1,0,0\n0,1,0\n0,0,1\n0,1,0\n0,0,1\n",
        "val_01.JPEG 0\nval_02.JPEG 1\nval_03.JPEG 2\nval_04.JPEG 1\nval_05.JPEG 2",
        "\xef\xbb\xbfpath,label\r\n\"a, b\",0\r\nc d,1\r\ne,2\r\n\r\n# note\r\nf,1\r\n7,\"2\"\r\n",
        "label,file\n0,a\n1,b\n2,c\n1,d\n2,e\n",
        "id,Label,fold\n5,0,1\n6,1,1\n7,2,0\n8,1,0\n9,2,1\n", "a:0\nb:1\nc:2\nd:1\ne:2\n",
        "id;fold;label\n5;1;0\n6;1;1\n7;0;2\n8;0;1\n9;1;2\n"}) {
    INFO(text);
    folder.write("val.txt", text);
    check_metrics(folder, "accuracy s.npy val.txt", {{"accuracy", 60}, {"rows", 5}});
    check_metrics(folder, "accuracy s.bin val.txt", {{"accuracy", 60}, {"rows", 5}});
  }
  folder.write("set.txt", "other:1,1\nlabels:0,1,2,1,2\n");
  check_metrics(folder, "accuracy s.npy set.txt:labels", {{"accuracy", 60}});
  const Outcome piped =
      folder.shell("sed 's/^/cat.png /' l.txt | tensoreval accuracy s.npy - --json");
  CHECK(piped.json()["metrics"]["accuracy"] == 60);
}

TEST_CASE("labels that do not fit the scores are refused with the cause") {
  const Scratch folder;
  write_five_rows(folder);
  folder.write("short.txt", "0\n1\n2\n1\n");
  folder.write("from1.txt", "1\n2\n3\n2\n3\n");
  folder.write("void.txt", "0\n255\n2\n1\n2\n");
  folder.write("half.txt", "0\n1.5\n2\n1\n2\n");
  folder.write("junk.txt", "a 0\nb 1\nc cat\nd 1\ne 2\n");
  folder.write("gap.csv", "id,label\n0,0\n1,\n2,2\n3,1\n4,2\n");
  folder.write("two.txt", "1,0,0\n0,1,1\n0,0,1\n0,1,0\n0,0,1\n");
  folder.write("wide.txt", "1,0,0,0\n0,1,0,0\n0,0,1,0\n0,1,0,0\n0,0,1,0\n");
  folder.write("named.txt", "a,1,0,0\nb,0,1,0\nc,0,0,1\nd,0,1,0\ne,0,0,1\n");
  folder.write_raw("odd.bin", DType::u8, {0, 1, 2, 1, 2, 0, 1});
  folder.write_raw("float.bin", DType::f32, kFiveLabels);
  folder.write_raw("few.bin", DType::i32, {1, 2});
  check_refusals(folder, {{"s.npy short.txt", "has 4 values, but s.npy has 5 rows"},
                          {"s.npy from1.txt", "--label-offset -1"},
                          {"s.npy void.txt", "--ignore-label 255"},
                          {"s.npy half.txt", "row 1 is 1.5"},
                          {"s.npy junk.txt", "line 3"},
                          {"s.npy gap.csv", "line 3, cell 2"},
                          {"s.npy two.txt", "row 1 is not one-hot"},
                          {"s.npy wide.txt", "[5,4]"},
                          {"s.npy odd.bin", "7 raw bytes"},
                          {"s.npy float.bin", "--labels-dtype"},
                          {"s.npy few.bin --slice :4", "or 2 of i32"},
                          {"l.txt s.npy", "s.npy"}});
  check_metrics(folder, "accuracy s.npy named.txt", {{"accuracy", 60}});
  check_metrics(folder, "accuracy s.npy few.bin --slice :4 --labels-dtype i16", {{"rows", 4}});
  check_metrics(folder, "accuracy s.npy from1.txt --label-offset -1", {{"accuracy", 60}});
}

TEST_CASE("rows are left out before the offset is added") {
  const Scratch folder;
  write_five_rows(folder);
  folder.write("void.txt", "1\n0\n3\n2\n3\n");
  folder.write("m.txt", "1\n0\n1\n1\n1\n");
  folder.write("m.csv", "is_test\nTrue\nFalse\nTrue\nTrue\nTrue\n");
  folder.write("series.csv", ",0\n0,True\n1,False\n2,True\n3,True\n4,True\n");
  folder.write("bare.csv", "0\nTrue\nFalse\nTrue\nTrue\nTrue\n");
  folder.write_raw("m.bin", DType::u8, {1, 0, 1, 1, 1});
  folder.write_npy("m.npy", DType::boolean, {5}, {1, 0, 1, 1, 1});
  for (const std::string how :
       {"--ignore-label 0", "--mask m.txt", "--mask m.csv", "--mask series.csv", "--mask bare.csv",
        "--mask m.bin", "--mask m.npy"}) {
    check_metrics(folder, "accuracy s.npy void.txt --label-offset -1 " + how,
                  {{"accuracy", 50}, {"rows", 4}});
  }
  folder.write("none.txt", "0\n0\n0\n0\n0\n");
  folder.write("splits.txt", "1,0\n1,0\n0,1\n0,1\n0,1\n");
  check_metrics(folder, "accuracy s.npy l.txt --mask splits.txt --mask-slice :,0",
                {{"accuracy", 100}, {"rows", 2}});
  check_refusals(folder, {{"s.npy l.txt --mask none.txt", "no rows are left"},
                          {"s.npy l.txt --mask l.txt", "only 0 and 1"},
                          {"s.npy l.txt --mask splits.txt", "[5,2]"},
                          {"s.npy l.txt --mask m.txt --mask-slice 1:", "has 4 values"}});
}

TEST_CASE("scores of any shape become rows and classes") {
  const Scratch folder;
  write_five_rows(folder);
  folder.write_npy("pooled.npy", DType::f16, {5, 3, 1, 1}, kFiveRows);
  folder.write_npy("batched.npy", DType::i8, {1, 5, 3}, kFiveRows);
  folder.write_npy("flat.npy", DType::f64, {15}, kFiveRows);
  folder.write_npy("predicted.npy", DType::i64, {5}, {0, 1, 2, 2, 1});
  folder.write_raw("predicted.bin", DType::u8, {0, 1, 2, 2, 1});
  const std::vector<double> planes =
      values_of(permuted(make_tensor(DType::f32, {5, 3}, kFiveRows), {1, 0}));
  folder.write_npy("planes.npy", DType::f32, {1, 3, 1, 5}, planes);
  folder.write_raw("planes.bin", DType::f32, planes);
  for (const std::string scores :
       {"pooled.npy", "batched.npy", "flat.npy --classes 3", "s.bin --scores-shape -1,3",
        "predicted.npy", "predicted.npy --classes 3", "predicted.bin --dtype u8",
        "planes.npy --class-axis 1", "planes.npy --class-axis -3", "planes.npy --layout nchw",
        "planes.bin --class-axis 0"}) {
    check_metrics(folder, "accuracy " + scores + " l.txt --per-class",
                  {{"accuracy", 60}, {"rows", 5}, {"macro_accuracy", 200.0 / 3}});
  }
  folder.write_raw("l.bin", DType::i32, kFiveLabels);
  for (const std::string files : {"s.bin l.txt", "s.npy l.bin"}) {
    check_metrics(folder, "accuracy " + files + " --slice 2: --labels-slice 2:",
                  {{"correct", 1}, {"rows", 3}});
  }
  folder.write("chances.txt", ".1\n.9\n.8\n.3\n.6\n");
  check_refusals(folder, {{"s.bin l.bin", "--classes"},
                          {"s.bin l.txt --classes 4", "whole rows"},
                          {"s.npy l.txt --classes 5", "contradicts --classes"},
                          {"s.npy l.txt --class-axis 2", "no --class-axis 2"},
                          {"s.npy l.txt --slice :0", "no rows"},
                          {"predicted.npy l.txt --classes 2 --ignore-label 2", "predicts class 2"},
                          {"chances.txt l.txt", "holds 0.1"}});
}

TEST_CASE("an index column in front of text scores is not a class") {
  const Scratch folder;
  write_five_rows(folder);
  const std::string rows = "0,.5,.1,0\n1,0,.4,.1\n2,.1,.2,.6\n3,0,.2,.3\n4,0,.5,.4\n";
  for (const std::string header : {"", "id,a,b,c\n", "a,b,c\n"}) {
    folder.write("s.csv", header + rows);
    check_metrics(folder, "accuracy s.csv l.txt", {{"accuracy", 60}});
    check_metrics(folder, "accuracy s.npy l.txt --baseline s.csv", {{"baseline_accuracy", 60}});
    check_metrics(folder, "accuracy s.csv l.txt --slice :,1:", {{"accuracy", 60}});
    check_metrics(folder, "accuracy s.csv l.txt --classes 4", {{"accuracy", 0}});
  }
  CHECK(contains(result_of(folder, "accuracy s.csv l.txt")["skipped"].dump(), "an index"));

  std::string shuffled;
  std::string predicted;
  std::string repeated;
  for (int row = 0; row < 20; ++row) {
    shuffled += std::to_string(row * 7 % 20) + ",.25,.75\n";
    predicted += std::to_string(row + 1) + " 1\n";
    repeated += "0,.75,.25\n";
  }
  folder.write_npy("ones.npy", DType::u8, {20}, std::vector<double>(20, 1));
  for (const std::string& text : {shuffled, predicted, repeated}) {
    INFO(text);
    folder.write("s.csv", text);
    check_metrics(folder, "accuracy s.csv ones.npy", {{"accuracy", 100}});
  }
}

TEST_CASE("pandas' header above whole numbers is dropped where the other file's rows say so") {
  const Scratch folder;
  write_five_rows(folder);
  folder.write("series.csv", "0\n0\n1\n2\n1\n2\n");
  folder.write("hot.csv", "0,1,2\n1,0,0\n0,1,0\n0,0,1\n0,1,0\n0,0,1\n");
  folder.write("long.csv", "1\n0\n1\n2\n1\n2\n");
  for (const std::string labels : {"series.csv", "hot.csv"}) {
    check_metrics(folder, "accuracy s.npy " + labels, {{"accuracy", 60}, {"rows", 5}});
    check_metrics(folder, "accuracy " + labels + " l.txt", {{"accuracy", 100}, {"rows", 5}});
  }
  check_refusals(folder, {{"s.npy long.csv", "--labels-header yes"},
                          {"long.csv l.txt", "--scores-header yes"}});
  check_metrics(folder, "accuracy s.npy hot.csv --labels-header yes", {{"accuracy", 60}});
  check_metrics(folder, "accuracy series.csv l.txt --scores-header yes", {{"accuracy", 100}});
}

TEST_CASE("a column of labels is chosen by its name or by a flag, and never by a guess") {
  const Scratch folder;
  write_five_rows(folder);
  const auto table = [&](const std::string& header) {
    folder.write("t.csv", header + "a.jpg,0,0\nb.jpg,1,1\nc.jpg,2,2\nd.jpg,1,2\ne.jpg,2,1\n");
  };
  table("file,true,pred\n");
  check_metrics(folder, "accuracy s.npy t.csv", {{"accuracy", 60}});
  table("file,true_label,pred\n");
  check_metrics(folder, "accuracy s.npy t.csv", {{"accuracy", 60}});
  check_metrics(folder, "accuracy s.npy t.csv --labels-column pred", {{"accuracy", 100}});
  for (const std::string header : {"", "file,answer,guess\n", "file,label,target\n",
                                   "file,gt_label,label\n", "file,ref,target\n"}) {
    table(header);
    check_refusals(folder, {{"s.npy t.csv", "--labels-column"}});
  }
  check_metrics(folder, "accuracy s.npy t.csv --labels-column 2", {{"accuracy", 60}});
  folder.write("t.csv", "file,animal,pred\na,ant,0\nb,bee,1\nc,cat,2\nd,bee,2\ne,cat,1\n");
  check_refusals(folder, {{"s.npy t.csv", "predictions"},
                          {"s.npy t.csv --labels-column x", "file, animal, pred"}});
  folder.write("t.txt", "[[0, 0], [1, 1], [2, 2], [3, 2], [4, 1]]");
  check_refusals(folder, {{"s.npy t.txt --labels-column 1", "slice"}});
}

TEST_CASE("names, labels and predictions beside the scores are no classes") {
  const Scratch folder;
  folder.write("l.txt", "1\n0\n");
  for (const char* text :
       {"file,cat,dog\na.jpg,0.1,0.9\n01.jpg,0.8,0.2\n", "a,0.1,0.9\nb,0.8,0.2\n",
        "cat,dog,label\n0.1,0.9,1\n0.8,0.2,0\n", "y,cat,dog,pred\n1,0.1,0.9,1\n0,0.8,0.2,0\n"}) {
    INFO(text);
    folder.write("s.csv", text);
    check_metrics(folder, "accuracy s.csv l.txt", {{"accuracy", 100}});
  }
  std::string unnamed;
  std::string labels;
  for (int row = 0; row < 20; ++row) {
    unnamed += row % 2 == 0 ? "0.75,0.25,0\n" : "0.25,0.75,1\n";
    labels += row % 2 == 0 ? "0\n" : "1\n";
  }
  folder.write("s.csv", unnamed);
  folder.write("l.txt", labels);
  check_refusals(folder, {{"s.csv l.txt", "column 3 holds whole numbers"}});
  check_metrics(folder, "accuracy s.csv l.txt --scores-column 1,2", {{"accuracy", 100}});
  check_metrics(folder, "accuracy s.csv l.txt --classes 3", {{"accuracy", 50}});
}

TEST_CASE("tables of scores and labels must name their rows and classes in one order") {
  const Scratch folder;
  folder.write("s.csv", "file,cat,dog\nb.jpg,.9,.1\na.jpg,.1,.9\n");
  folder.write("ids.csv", "id,cat,dog\n8,.9,.1\n7,.1,.9\n");
  folder.write("l.csv", "file,label\na.jpg,0\nb.jpg,1\n");
  folder.write("l.txt", "a.jpg 0\nb.jpg 1\n");
  folder.write("by_id.csv", "id,label\n7,0\n8,1\n");
  folder.write("hot.csv", "dog,cat\n1,0\n0,1\n");
  check_refusals(folder, {{"s.csv l.csv", "another order"},
                          {"s.csv l.txt", "another order"},
                          {"ids.csv by_id.csv", "another order"}});
  check_metrics(folder, "accuracy s.csv hot.csv", {{"accuracy", 0}});
}

TEST_CASE("class names of every form name the same classes") {
  const Scratch folder;
  write_five_rows(folder);
  for (const char* text :
       {"ant\nbee, wasp\ncat", "name\r\nant\r\n\"bee, wasp\"\r\ncat\r\n\r\n",
        "0\nant\n\"bee, wasp\"\ncat\n", "0 ant\n1 bee, wasp\n2 cat\n",
        "id,name\n2,cat\n1,\"bee, wasp\"\n0,ant\n",
        "name;id;note\nant;0;x\nbee, wasp;1;y\ncat;2;z\n", "1: ant\n2: bee, wasp\n3: cat\n",
        "n02219486 ant\nn02206856 bee, wasp\nn02123045 cat\n",
        "{0: 'ant',\n 1: 'bee, wasp',\n 2: 'cat'}\n", R"(["ant", "bee, wasp", "cat"])",
        R"({"0": ["n02219486", "ant"], "1": ["n1", "bee, wasp"], "2": ["n2", "cat"]})",
        R"({"cat": 2, "ant": 0, "bee, wasp": 1})",
        R"({"hidden_size": 8, "id2label": {"0": "ant", "1": "bee, wasp", "2": "cat"}})"}) {
    INFO(text);
    folder.write("names.txt", text);
    const Json result = result_of(folder, "accuracy s.npy l.txt --names names.txt");
    CHECK(result["classes"][0]["name"] == "ant");
    CHECK(result["confusions"][0]["label_name"] == "bee, wasp");
    CHECK(result["confusions"][0]["predicted_name"] == "cat");
  }
  folder.write("quoted.csv", "id,name\n0,\"x \"\"0\"\", y\"\n1,b\n2,c\n");
  CHECK(result_of(folder, "accuracy s.npy l.txt --names quoted.csv")["classes"][0]["name"] ==
        "x \"0\", y");
  folder.write("four.txt", "background\nant\nbee\ncat\n");
  folder.write("cut.json", R"(["ant", "bee")");
  folder.write("gap.txt", "0 ant\n2 bee\n3 cat\n");
  folder.write("empty.txt", "\n");
  check_refusals(folder, {{"s.npy l.txt --names four.txt", "names 4 classes"},
                          {"s.npy l.txt --names gap.txt", "up to class 3"},
                          {"s.npy l.txt --names cut.json", "JSON"},
                          {"s.npy l.txt --names empty.txt", "no names"}});
}

TEST_CASE("rising labels in front of their predictions are not taken for an index") {
  const Scratch folder;
  const auto write = [&](const std::string& header, auto first, auto last) {
    std::string text = header;
    std::vector<double> scores(std::size_t{20} * 400);
    for (int row = 0; row < 20; ++row) {
      text += std::to_string(first(row)) + " " + std::to_string(last(row)) + "\n";
      scores[400 * row + last(row)] = 1;
    }
    folder.write("t.txt", text);
    folder.write_npy("s.npy", DType::f32, {20, 400}, scores);
  };
  const auto counting = [](int row) { return row; };
  const auto squares = [](int row) { return row * row; };
  const auto unrelated = [](int row) { return 300 + row % 3; };
  write("", counting, [](int row) { return row / 2 * 2; });
  check_refusals(folder, {{"s.npy t.txt", "--labels-column"}});
  check_metrics(folder, "accuracy s.npy t.txt --labels-column 1", {{"accuracy", 50}});
  write("", squares, unrelated);
  check_refusals(folder, {{"s.npy t.txt", "--labels-column"}});
  write("image_id breed\n", squares, unrelated);
  check_metrics(folder, "accuracy s.npy t.txt", {{"accuracy", 100}});
  write("", counting, unrelated);
  check_metrics(folder, "accuracy s.npy t.txt", {{"accuracy", 100}});
}

}  // namespace tensoreval::testing
