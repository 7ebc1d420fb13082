#include "lib/metrics/chunk_comparer.h"

#include <algorithm>
#include <utility>

namespace tensoreval {
namespace {

void add_origin(const Shape& origin, Shape& index) {
  for (std::size_t axis = 0; axis < origin.size(); ++axis) index[axis] += origin[axis];
}

}  // namespace

ChunkComparer::ChunkComparer(Engine& engine, const Tensor& golden, const Tensor& test,
                             const DiffPass& pass)
    : engine_(engine),
      golden_(golden),
      test_(test),
      pass_(pass),
      layout_(golden.shape),
      plan_(pass.rows ? layout_.plan(golden, test, engine.chunk_bytes_of({&golden, &test}))
                      : plan_chunks({&golden, &test}, engine.chunk_bytes_of({&golden, &test}))),
      worst_(pass.worst) {}

void ChunkComparer::add_chunk(const Values& golden, const Values& test, const Box& box,
                              DiffTotals& totals) {
  DiffState state;
  if (pass_.steps && box.count() > 0) {
    add_steps(box, *pass_.steps, totals.steps, [&](RunRequest* runs) {
      state = measure(golden, test, box, totals, runs);
      return std::pair(engine_.backend().on_host(0, golden, box.count()),
                       engine_.backend().on_host(1, test, box.count()));
    });
  } else {
    state = measure(golden, test, box, totals, nullptr);
  }
  if (!needs_look(golden, test, box, state, totals)) return;
  if (golden.is_on_gpu && test.is_on_gpu) return look_in_pieces(golden, test, box, state, totals);
  look(golden, test, box, state, totals);
}

void ChunkComparer::finish(DiffTotals& totals) {
  totals.worst = worst_.take();
  totals.worst_limit = pass_.worst;
  for (Mismatch& mismatch : totals.worst) add_origin(pass_.origin, mismatch.index);
  for (Shape* index : totals.steps.indices()) add_origin(pass_.origin, *index);
  totals.first_mismatch = first_.index();
  if (totals.first_mismatch) add_origin(pass_.origin, *totals.first_mismatch);
}

DiffState ChunkComparer::measure(const Values& golden, const Values& test, const Box& box,
                                 DiffTotals& totals, RunRequest* runs) {
  Backend& backend = engine_.backend();
  const std::int64_t count = box.count();
  RowSummary summary;
  RowErrorRequest request = {.summary = &summary, .runs = runs};
  if (pass_.rows) request.params = layout_.with_rows_of(box, pass_.rows->params);
  // Only the first run of the kernel, should there be two, is asked for the rows.
  const RowErrorRequest* rows = pass_.rows ? &request : nullptr;
  const DiffParams known =
      knowing(pass_.params,
              {.max_rel = known_rel_, .max_ulp = known_ulp_, .atol_needed = known_atol_needed_});
  const DiffState state = totals.add_chunk(count, known, [&](const DiffParams& params) {
    return backend.diff(golden, test, count, params, std::exchange(rows, nullptr));
  });
  if (state.max_rel > known.known_rel) known_rel_ = state.max_rel;
  if (state.max_ulp > known.known_ulp) known_ulp_ = state.max_ulp;
  if (state.atol_needed > known.known_atol_needed) known_atol_needed_ = state.atol_needed;
  if (!pass_.rows) return state;
  totals.rows.add_rows(summary);
  request.params.width = pass_.rows->columns;
  if (request.params.width > 0) {
    totals.rows.add_columns(backend.column_errors(golden, test, count, request.params));
  }
  return state;
}

/// Narrows a large chunk on a GPU down to the pieces that matter, so that only they are copied
/// back. `golden` and `test` serve for their types alone.
void ChunkComparer::look_in_pieces(const Values& golden, const Values& test, const Box& box,
                                   const DiffState& state, DiffTotals& totals) {
  const Tensor part = cropped(golden_.tensor(), box);
  if (part.byte_count() <= engine_.chunk_bytes()) {
    return look(engine_.stage(0, golden_, box), engine_.stage(1, test_, box), box, state, totals);
  }
  constexpr std::int64_t kPieces = 16;
  const ChunkPlan plan =
      plan_chunks({&part}, std::max(part.byte_count() / kPieces, engine_.chunk_bytes()));
  std::vector<std::pair<Box, DiffState>> pieces;
  for (std::int64_t i = 0; i < plan.count(); ++i) {
    Box piece = plan.box(i);
    add_origin(box.origin, piece.origin);
    const Values g = engine_.stage(0, golden_, piece);
    const Values t = engine_.stage(1, test_, piece);
    pieces.emplace_back(piece, engine_.backend().diff(g, t, piece.count(), pass_.params));
  }
  // The worst go first, and then few of the others can beat them.
  std::stable_sort(pieces.begin(), pieces.end(), [&](const auto& left, const auto& right) {
    return pass_.worst > 0 && left.second.max_abs > right.second.max_abs;
  });
  for (const auto& [piece, own] : pieces) {
    if (needs_look(golden, test, piece, own, totals))
      look_in_pieces(golden, test, piece, own, totals);
  }
}

bool ChunkComparer::counts_whole_numbers(const DiffState& state, const DiffTotals& totals) const {
  return pass_.rows && pass_.whole_numbers.columns > 0 && state.max_abs > 0 &&
         !totals.whole_numbers.is_settled();
}

/// Whether the host has to see the values themselves.
bool ChunkComparer::needs_look(const Values& golden, const Values& test, const Box& box,
                               const DiffState& state, const DiffTotals& totals) {
  return counts_whole_numbers(state, totals) || worst_.may_lie_in(golden, test, box, state) ||
         (pass_.rows && first_.may_lie_in(box, state));
}

void ChunkComparer::look(const Values& golden, const Values& test, const Box& box,
                         const DiffState& state, DiffTotals& totals) {
  const Values g = engine_.backend().on_host(0, golden, box.count());
  const Values t = engine_.backend().on_host(1, test, box.count());
  if (counts_whole_numbers(state, totals)) {
    totals.whole_numbers.add_chunk(g, t, box.count(), pass_.whole_numbers);
  }
  worst_.add_chunk(g, t, box, pass_.params, state);
  if (pass_.rows) first_.add_chunk(g, t, box, pass_.params, state);
}

}  // namespace tensoreval
