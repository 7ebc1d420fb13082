#include "apps/tensoreval/cli/judging.h"
#include "apps/tensoreval/cli/log.h"
#include "apps/tensoreval/compat/rpp.h"
#include "apps/tensoreval/compat/tflite.h"

namespace tensoreval {
namespace {

/// The terminal report leaves this advice out, but TensorFlow Lite's holds those very metrics.
void warn_of_inflated_metrics(const Result& result) {
  for (const Item& item : result.items) {
    for (const Finding& finding : item.findings) {
      if (finding.kind != FindingKind::negative_golden) continue;
      return log_warning(item.name + ": " + finding.message + " Try --normalize abs");
    }
  }
}

class DiffCommand final : public JudgingCommand {
 public:
  DiffCommand() : JudgingCommand("diff") {}

  void declare(OptionTable& table) override {
    JudgingCommand::declare(table);
    declare_tflite_operands(table);
  }

 private:
  void declare_files(OptionTable& table) override {
    table.text("output", "FILE", "Write TensorFlow Lite's report", output_);
    table.text("qa-results", "FILE", "Append RPP's NAME: PASSED or FAILED lines", qa_results_);
  }

  [[nodiscard]] Options translated(Options options) const override {
    return without_tflite_operands(options);
  }

  void write_files(const Result& result, OutputBatch& files) const override {
    if (output_) {
      write_tflite_report(result, files.replace(*output_));
      warn_of_inflated_metrics(result);
    }
    if (qa_results_) write_qa_results(result, files.append(*qa_results_));
  }

  std::optional<std::string> output_;
  std::optional<std::string> qa_results_;
};

}  // namespace

CommandInfo diff_command() {
  return {"diff", "Are these the same, how far apart, and why?",
          "# A reference against a port's raw output, which takes its dtype and shape\n"
          "tensoreval diff golden.npy out.bin\n"
          "# Every layer's output of a ported network: where does the error start?\n"
          "tensoreval diff reference.pt port.pt --trace\n"
          "# A fused kernel may be no worse than a plain implementation\n"
          "tensoreval diff f64.npy fused.npy --baseline plain.npy\n"
          "# A checkpoint against its conversion\n"
          "tensoreval diff model.pt model.gguf --rename '^blk\\.=layers.'\n"
          "# Folders of layer dumps that were computed in bf16, with a report\n"
          "tensoreval diff reference/ port/ --trace --tolerance bf16 --report diff.html\n"
          "# Gate a quantised language model on its logits\n"
          "tensoreval diff fp32.npy int8.npy --logits --gates-only --max kl_mean=0.01\n",
          [] { return std::make_unique<DiffCommand>(); }};
}

}  // namespace tensoreval
