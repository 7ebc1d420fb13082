// The tables that the terminal, Markdown and HTML share. Their text is printable.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "lib/report/wording.h"
#include "tensoreval/result.h"

namespace tensoreval {

/// In a table that is too wide, the column that is latest in this list is dropped first.
enum class Need : std::uint8_t {
  essential,  ///< Never dropped.
  important,  ///< Dropped only after the names have given way.
  bar,
  dtype,
  shape,
  minor,
};

struct Column {
  std::string title;
  bool is_numeric = false;
  Need need = Need::essential;
};

struct Table {
  std::string title;
  std::vector<Column> columns;
  std::vector<std::vector<Phrase>> rows;
  /// Rows that were left out.
  std::size_t omitted = 0;
};

/// A row for each of these items, the name first and the finding, if any has one, last.
Table item_table(const Result& result, std::span<const Item* const> items);

/// Those of an item's tables that have rows: worst elements, worst rows, images and channels.
std::vector<Table> detail_tables(const Item& item, std::size_t row_limit);

/// Those of the run's tables that have rows: classes, confusions, rows that flipped, and a
/// quantised checkpoint's kinds and layers. Past the limit, the weakest are the ones kept.
std::vector<Table> summary_tables(const Result& result, std::size_t row_limit);

/// "3 Dress", or "3" without a name.
std::string class_text(std::int64_t index, const std::string& name);

}  // namespace tensoreval
