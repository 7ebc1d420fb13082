// All that the tensoreval program does with `diff`, `accuracy`, `psnr` and `stats`, for files and
// for memory. What the program answers with exit code 2 throws tensoreval::Error.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "tensoreval/error.h"
#include "tensoreval/export.h"
#include "tensoreval/input.h"
#include "tensoreval/options.h"
#include "tensoreval/result.h"

namespace tensoreval {

struct Request {
  /// "diff", "accuracy", "top5", "psnr" or "stats".
  std::string command;
  /// Each under its role: the name of the program's operand or option, in lower case.
  std::vector<std::pair<std::string, Input>> inputs;
  /// The command's own, the gates "min" and "max", "threads" and "device". The flag "pictures"
  /// prepares those that an HTML or PNG report shows of items that pass, at the cost of a pass.
  Options options = {};
  std::vector<Rule> rules = {};
};

/// Safe from many threads at once. The result does not refer to the inputs.
TENSOREVAL_API Result evaluate(const Request& request);

inline Result diff(Input golden, Input test, Options options = {}, std::vector<Rule> rules = {}) {
  return evaluate({"diff",
                   {{"golden", std::move(golden)}, {"test", std::move(test)}},
                   std::move(options),
                   std::move(rules)});
}

inline Result accuracy(Input scores, Input labels, Options options = {}) {
  return evaluate({"accuracy",
                   {{"scores", std::move(scores)}, {"labels", std::move(labels)}},
                   std::move(options)});
}

inline Result psnr(Input golden, Input test, Options options = {}, std::vector<Rule> rules = {}) {
  return evaluate({"psnr",
                   {{"golden", std::move(golden)}, {"test", std::move(test)}},
                   std::move(options),
                   std::move(rules)});
}

inline Result stats(Input tensors, Options options = {}) {
  return evaluate({"stats", {{"file", std::move(tensors)}}, std::move(options)});
}

}  // namespace tensoreval
