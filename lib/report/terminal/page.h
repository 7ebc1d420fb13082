// Lays printable text out for a terminal: colour, wrapping, alignment and blank lines.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "lib/report/report.h"
#include "lib/report/tables.h"

namespace tensoreval {

class Page {
 public:
  /// Indents what is written while it lives.
  class Indent {
   public:
    explicit Indent(Page& page) : page_(page) { page_.margin_ += 2; }
    ~Indent() { page_.margin_ -= 2; }
    Indent(const Indent&) = delete;
    Indent& operator=(const Indent&) = delete;

   private:
    Page& page_;
  };

  Page(const TerminalStyle& style, Sink& out) : style_(style), out_(out) {}

  [[nodiscard]] const TerminalStyle& style() const { return style_; }
  [[nodiscard]] bool is_verbose() const { return style_.verbosity > 0; }
  /// The columns right of the margin.
  [[nodiscard]] int room() const;
  [[nodiscard]] std::size_t lines_written() const { return lines_; }
  /// `usual`, or no limit under -v.
  [[nodiscard]] std::size_t limit(std::size_t usual) const;
  [[nodiscard]] std::string paint(std::string_view text, Tone tone) const;

  /// One blank line before whatever comes next, if anything does.
  void gap() { wants_gap_ = lines_ > 0; }
  /// Not wrapped, however long.
  void line(std::string_view shown);
  /// Wrapped, with the later lines aligned after the label.
  void paragraph(const Phrase& label, std::string_view text, Tone tone = Tone::plain);
  void paragraph(std::string_view text, Tone tone = Tone::plain) { paragraph({}, text, tone); }
  /// Side by side, and wrapped only between them.
  void phrases(const std::vector<Phrase>& parts);
  /// A paragraph for each of the first few entries, under one label.
  void list(std::string_view label, const std::vector<std::string>& entries);
  /// Names and values, in as many aligned columns as fit.
  void metrics(const Metrics& values);
  /// Drops dispensable columns and shortens names until it fits, except under -v.
  void table(Table table);

 private:
  void table_row(const Table& table, const std::vector<Phrase>& row,
                 const std::vector<int>& widths);

  TerminalStyle style_;
  Sink& out_;
  int margin_ = 0;
  std::size_t lines_ = 0;
  bool wants_gap_ = false;
};

}  // namespace tensoreval
