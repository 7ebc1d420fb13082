// Compares, ranks and scores tensors in memory or in files. Results are those of the tensoreval
// program. Whatever cannot be evaluated throws tensoreval::Error. These calls give metrics alone;
// tensoreval/evaluate.h gives all that the program does.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tensoreval/error.h"
#include "tensoreval/export.h"
#include "tensoreval/view.h"

/// A cudaStream_t is a pointer to this, so no CUDA header is needed here.
struct CUstream_st;

namespace tensoreval {

namespace api {
class Device;
}

/// Metrics by the names that they have in the program's JSON, as in metrics.at("rel_l2").
using MetricValues = std::map<std::string, double>;

/// An element matches when |test - golden| <= atol + rtol * |golden|. What is left unset follows
/// from the types and from GOLDEN's scale; set both to 0 to ask for equality.
struct MatchSettings {
  std::optional<double> atol = {};
  std::optional<double> rtol = {};
  /// Takes this float type's defaults, for values that were computed in it and stored wider.
  std::optional<DType> computed_as = {};
  bool equal_nan = false;
};

struct Comparison {
  /// The verdict of `tensoreval diff`.
  bool pass = false;
  MetricValues metrics;
};

struct ImageSettings {
  /// The range of the values, such as 255 or 1. It has no default.
  double peak = 0;
  bool ssim = false;
  /// Whether shapes are NHWC or HWC, and not NCHW or CHW.
  bool channels_last = false;
};

struct ImageScores {
  MetricValues metrics;
  std::vector<MetricValues> images;
};

/// Holds the threads or the GPU memory that evaluating needs, so keep one for many calls. It serves
/// one call at a time.
class TENSOREVAL_API Evaluator {
 public:
  /// For views of host memory. 0 threads are as many as there are cores. Never touches CUDA.
  static Evaluator on_cpu(int threads = 0);
  /// For views of the current GPU's memory. Each call waits for the work that is on the stream,
  /// and leaves none of its own under way.
  static Evaluator on_gpu(CUstream_st* stream = nullptr);

  Evaluator(Evaluator&& other) noexcept;
  Evaluator& operator=(Evaluator&& other) noexcept;
  ~Evaluator();

  /// The two views of a call have one shape; their types and strides are free.
  Comparison diff(const View& golden, const View& test, const MatchSettings& settings = {});
  /// KL divergence and top-1 agreement of logits, whose last axis is the classes.
  MetricValues kl(const View& golden, const View& test);
  /// Of one image, of rank 2 or 3, or of each of a batch, of rank 4.
  ImageScores psnr(const View& golden, const View& test, const ImageSettings& settings);
  /// Top-k accuracy. The last axis of the scores is the classes; the labels have the other axes.
  MetricValues accuracy(const View& scores, const View& labels, std::int64_t k = 1);

 private:
  explicit Evaluator(std::unique_ptr<api::Device> device);

  std::unique_ptr<api::Device> device_;
};

struct FileComparison {
  bool pass = false;
  /// What `tensoreval diff --json` prints: each tensor's metrics, worst elements and findings.
  std::string json;
};

/// As `tensoreval diff GOLDEN TEST`, on the CPU: files, FILE:NAME or directories that describe
/// themselves.
TENSOREVAL_API FileComparison diff_files(const std::string& golden, const std::string& test,
                                         const MatchSettings& settings = {});

}  // namespace tensoreval
