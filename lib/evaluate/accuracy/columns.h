// Which columns of a table are scores, and which one is the labels.
#pragma once

#include <optional>

#include "lib/io/contents.h"

namespace tensoreval {

/// Drops the columns of row numbers, labels and predictions, which would be ranked as classes.
/// Throws Error for a column that may be one. All are kept if they number `classes`.
void keep_score_columns(StoredTensor& table, std::optional<std::int64_t> classes,
                        std::vector<std::string>& skipped);

/// The one column of a matrix that could hold labels. Throws an Error that names `flag` if several
/// could. `headings` may be empty. No label is above `classes`.
std::int64_t label_column_of(const Tensor& matrix, const std::vector<std::string>& headings,
                             std::int64_t classes, const std::string& path, std::string_view flag);

/// For a column that was taken for want of another.
void refuse_predictions_as_labels(const std::string& heading, const std::string& path);

}  // namespace tensoreval
