// The calls of tensoreval.h, as adapters: they check their arguments, and keep the metrics of a
// Result.
#include <cmath>

#include "kernels/common/image_state.h"
#include "kernels/cuda/device.h"
#include "lib/api/device.h"
#include "lib/base/fail.h"
#include "lib/base/float_environment.h"
#include "lib/base/limits.h"
#include "lib/inputs/views.h"
#include "lib/metrics/accuracy.h"
#include "lib/metrics/rows.h"
#include "lib/tensor/layout.h"
#include "tensoreval/tensoreval.h"

namespace tensoreval {
namespace {

void require_sense(const MatchSettings& settings) {
  for (const double bound : {settings.atol.value_or(0), settings.rtol.value_or(0)}) {
    if (bound < 0 || !std::isfinite(bound))
      fail("a tolerance of {} is not finite and 0 or more", bound);
  }
  if (settings.computed_as && !is_float(*settings.computed_as))
    fail("computed_as takes a float type");
}

Options options_for(const MatchSettings& settings, Options options = {}) {
  options.emplace_back("equal-nan", settings.equal_nan);
  if (settings.atol) options.emplace_back("atol", *settings.atol);
  if (settings.rtol) options.emplace_back("rtol", *settings.rtol);
  if (settings.computed_as)
    options.emplace_back("tolerance", std::string(name_of(*settings.computed_as)));
  return options;
}

MetricValues by_name(const Metrics& metrics) {
  MetricValues values;
  for (const auto& [metric, value] : metrics) values.emplace(name_of(metric), value.real());
  return values;
}

void require_elements(const View& view, std::string_view name) {
  if (tensor_of(view, name).count() > 0) return;
  fail("{}: shape {} has no elements", name, shape_text(view.shape));
}

void require_pair(const View& golden, const View& test) {
  if (golden.shape != test.shape) {
    fail("golden has shape {} and test {}; nothing is broadcast", shape_text(golden.shape),
         shape_text(test.shape));
  }
  require_elements(golden, "golden");
}

Layout layout_of_images(const View& images, const ImageSettings& settings) {
  const std::size_t rank = images.shape.size();
  if (rank < 2 || rank > 4)
    fail("shape {} is no image or batch of images", shape_text(images.shape));
  Layout layout = Layout::hw;
  if (rank == 3) layout = settings.channels_last ? Layout::hwc : Layout::chw;
  if (rank == 4) layout = settings.channels_last ? Layout::nhwc : Layout::nchw;
  const Shape nchw = as_nchw(tensor_of(images, "golden"), layout).shape;
  if (settings.ssim && std::min(nchw[2], nchw[3]) < kSsimWindow) {
    fail("images of {} by {} are smaller than SSIM's window of {}; check channels_last", nchw[2],
         nchw[3], kSsimWindow);
  }
  return layout;
}

}  // namespace

/// Where an Evaluator's views lie, and the engine that reads them.
class api::Device {
 public:
  explicit Device(int threads) : engine_({.threads = threads}) {}
  explicit Device(GpuStream gpu) : gpu_(gpu), engine_({.threads = 1, .gpu = gpu.ordinal}) {}

  Result compare(const char* command, const View& golden, const View& test, Options options) {
    options.emplace_back("no-explain");
    return evaluate_on(
        &engine_, {command, {input("golden", golden), input("test", test)}, std::move(options)});
  }

  Result accuracy(const View& scores, const View& labels, std::int64_t k) {
    if (gpu_) {
      const cuda::Visit visit(gpu_->ordinal, gpu_->stream);
      return count_on_gpu(resident(scores, "scores"), resident(labels, "labels"),
                          {.rank = {.k = k}});
    }
    return evaluate_on(&engine_, {"accuracy",
                                  {{"scores", scores}, {"labels", labels}},
                                  {{"top-k", k}, {"class-axis", -1}, {"no-explain"}}});
  }

 private:
  std::pair<std::string, Input> input(const char* role, const View& view) const {
    if (gpu_) static_cast<void>(resident(view, role));
    Input result = view;
    result.gpu = gpu_;
    return {role, std::move(result)};
  }

  [[nodiscard]] Tensor resident(const View& view, std::string_view name) const {
    Tensor tensor = tensor_of(view, name, gpu_.value().ordinal);
    if (engine_.holds(tensor)) return tensor;
    fail("{}: it does not lie in this GPU's memory; use Evaluator::on_cpu for host memory", name);
  }

  /// The full evaluation takes each row's label and rank to the host, which would set the pace.
  Result count_on_gpu(const Tensor& scores, const Tensor& labels, const AccuracyParams& params) {
    const TensorReader score_reader(scores);
    const TensorReader label_reader(labels);
    Shape whole_row(scores.shape.size(), 1);
    whole_row.back() = scores.shape.back();
    const ChunkPlan plan = plan_chunks({&scores}, engine_.chunk_bytes_of({&scores}), whole_row);
    RankCounts counts;
    for (std::int64_t chunk = 0; chunk < plan.count(); ++chunk) {
      const Box box = plan.box(chunk);
      const Box rows = {rows_shape(box.origin), rows_shape(box.extent)};
      counts.merge(engine_.gpu_backend().top_k(engine_.stage(0, score_reader, box),
                                               {rows.count(), whole_row.back()},
                                               engine_.stage(1, label_reader, rows), params.rank));
    }
    if (counts.rows != labels.count()) {
      fail("labels: not every one is a whole number from 0 to {}", whole_row.back() - 1);
    }
    Result result;
    add_accuracy_results({.counts = counts}, params, {.classes = whole_row.back()}, result);
    return result;
  }

  std::optional<GpuStream> gpu_;
  Engine engine_;
};

Evaluator Evaluator::on_cpu(int threads) {
  if (threads < 0 || threads > limits::kThreads) {
    fail("{} is not a number of threads from 0 to {}", threads, limits::kThreads);
  }
  return Evaluator(std::make_unique<api::Device>(threads));
}

Evaluator Evaluator::on_gpu(CUstream_st* stream) {
  return Evaluator(std::make_unique<api::Device>(GpuStream{cuda::current_device(), stream}));
}

Evaluator::Evaluator(std::unique_ptr<api::Device> device) : device_(std::move(device)) {}
Evaluator::Evaluator(Evaluator&& other) noexcept = default;
Evaluator& Evaluator::operator=(Evaluator&& other) noexcept = default;
Evaluator::~Evaluator() = default;

Comparison Evaluator::diff(const View& golden, const View& test, const MatchSettings& settings) {
  const DefaultFloatEnvironment ieee;
  require_pair(golden, test);
  require_sense(settings);
  const Item item =
      device_->compare("diff", golden, test, options_for(settings, {{"worst", 0}})).items.front();
  return {!item.fails_run, by_name(item.metrics)};
}

MetricValues Evaluator::kl(const View& golden, const View& test) {
  const DefaultFloatEnvironment ieee;
  require_pair(golden, test);
  if (golden.shape.empty()) fail("logits need an axis of classes");
  // No element mismatches under this tolerance, which makes their comparison cheapest.
  const Options options = {{"logits"}, {"worst", 0}, {"atol", 1e300}, {"rtol", 0}};
  const Metrics all = device_->compare("diff", golden, test, options).items.front().metrics;
  MetricValues values;
  for (const Metric metric :
       {Metric::kl_mean, Metric::kl_p99, Metric::kl_max, Metric::top1_agreement}) {
    values.emplace(name_of(metric), all.real(metric));
  }
  return values;
}

ImageScores Evaluator::psnr(const View& golden, const View& test, const ImageSettings& settings) {
  const DefaultFloatEnvironment ieee;
  if (settings.peak <= 0 || !std::isfinite(settings.peak)) {
    fail("set the peak to the range of the images' values, such as 255 or 1");
  }
  require_pair(golden, test);
  const std::string layout(name_of(layout_of_images(golden, settings)));
  const Result result = device_->compare(
      "psnr", golden, test, {{"peak", settings.peak}, {"ssim", settings.ssim}, {"layout", layout}});
  ImageScores scores = {by_name(result.metrics)};
  for (const Item& image : result.items) scores.images.push_back(by_name(image.metrics));
  return scores;
}

MetricValues Evaluator::accuracy(const View& scores, const View& labels, std::int64_t k) {
  const DefaultFloatEnvironment ieee;
  if (k < 1) fail("k is {}, and must be 1 or more", k);
  if (scores.shape.size() < 2 || labels.shape != rows_shape(scores.shape)) {
    fail("scores of shape {} do not go with labels of shape {}; give [rows, classes] and [rows]",
         shape_text(scores.shape), shape_text(labels.shape));
  }
  require_elements(scores, "scores");
  return by_name(device_->accuracy(scores, labels, k).metrics);
}

FileComparison diff_files(const std::string& golden, const std::string& test,
                          const MatchSettings& settings) {
  require_sense(settings);
  const Result result = diff(golden, test, options_for(settings));
  return {result.pass, result.report("json")};
}

}  // namespace tensoreval
