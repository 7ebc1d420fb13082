// The CPU kernels. Each has the contract of the Backend method of the same name, and runs on the
// active instruction set.
#pragma once

#include <memory>

#include "kernels/common/backend.h"

namespace tensoreval::cpu {

std::unique_ptr<Backend> make_backend();

DiffState diff(const Values& golden, const Values& test, std::int64_t count,
               const DiffParams& params, const RowErrorRequest* rows = nullptr);
void add_column_errors(const Values& golden, const Values& test, std::int64_t count,
                       const RowErrorParams& params, RowError* columns);

/// These take one image, or one tile.
SquaredErrorState squared_error(const Values& golden, const Values& test, std::int64_t count,
                                double factor);
double ssim_sum(const Values& golden, const Values& test, const SsimTile& tile);

MomentState moments(const Values& values, std::int64_t count, const MomentParams& params);
void rank_rows(const Values& scores, RowBlock block, const RankQuery* queries, RankState* states);
void softmax_rows(const Values& scores, RowBlock block, double inverse_temperature,
                  SoftmaxState* states);
void kl_rows(const Values& golden, const Values& test, RowBlock block, KlState* states);
void binary_losses(const Values& scores, RowBlock block, const BinaryQuery* queries,
                   double inverse_temperature, double* losses);

}  // namespace tensoreval::cpu
