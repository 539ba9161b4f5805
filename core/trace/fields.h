#pragma once

// Lists each record's fields once, for the journal's writer and reader and for the digests.
// `visit` is called with the fields of a record; a field may be a record or a vector of them.
//
// Sessions store the digests, so any change to these lists is a new session format version.

#include <concepts>
#include <type_traits>

#include "core/trace/overview.h"

namespace twinrun {

template <class T, class Record>
concept MaybeConst = std::same_as<std::remove_const_t<T>, Record>;

void visit_fields(MaybeConst<Operand> auto& it, auto&& visit) {
    visit(it.hash, it.layout, it.buffer, it.buffer_is_new, it.fills_buffer);
}

void visit_fields(MaybeConst<OpRecord> auto& it, auto&& visit) {
    visit(it.name, it.site.module, it.site.source, it.site.caller, it.phase, it.kernel.mode,
          it.kernel.delegation, it.scalars, it.generator, it.inputs, it.outputs, it.contested_cells,
          it.contested_indices, it.generator_id, it.unordered, it.rank, it.on_side_thread, it.signs,
          it.switchable_part);
}

void visit_fields(MaybeConst<LayerRecord> auto& it, auto&& visit) {
    visit(it.key.name, it.key.role, it.ops_before, it.operand, it.dtype, it.loss, it.summary.norm,
          it.summary.nan_count, it.summary.infinity_count, it.summary.sketch, it.tensor);
}

void visit_fields(MaybeConst<FoundState> auto& it, auto&& visit) {
    visit(it.key.name, it.key.role, it.ops_before, it.operand);
}

void visit_fields(MaybeConst<Step> auto& it, auto&& visit) {
    visit(it.index, it.is_tail, it.ops, it.layers, it.found_state, it.python_generator,
          it.numpy_generator, it.notes);
}

void visit_fields(MaybeConst<Tensor> auto& it, auto&& visit) {
    visit(it.dtype, it.shape, it.bytes);
}

void visit_fields(MaybeConst<Setting> auto& it, auto&& visit) {
    visit(it.name, it.value, it.picks_kernels);
}

void visit_fields(MaybeConst<RunInfo> auto& it, auto&& visit) {
    visit(it.command, it.settings, it.schedule_seed, it.planned_steps, it.ranks, it.world_size,
          it.ranks_on_node, it.kind);
}

void visit_fields(MaybeConst<RunEnd> auto& it, auto&& visit) {
    visit(it.ending, it.message);
}

void visit_fields(MaybeConst<Precision> auto& it, auto&& visit) {
    visit(it.dtype, it.rounding, it.count);
}

void visit_fields(MaybeConst<ScalarSeries> auto& it, auto&& visit) {
    visit(it.name, it.values, it.steps, it.precision);
}

void visit_fields(MaybeConst<RunOverview> auto& it, auto&& visit) {
    visit(it.info, it.end, it.steps, it.emulated, it.losses, it.starting_weights);
}

void visit_fields(MaybeConst<Distance> auto& it, auto&& visit) {
    visit(it.measure, it.absolute, it.relative);
}

void visit_fields(MaybeConst<GrowthPoint> auto& it, auto&& visit) {
    visit(it.step, it.loss, it.outputs, it.gradients, it.weights);
}

void visit_fields(MaybeConst<ComparisonOverview> auto& it, auto&& visit) {
    visit(it.report_json, it.growth, it.harmless);
}

void visit_fields(MaybeConst<OtherGrowth> auto& it, auto&& visit) {
    visit(it.kind, it.label, it.diverged, it.growth);
}

void visit_fields(MaybeConst<OtherRuns> auto& it, auto&& visit) {
    visit(it.fix_json, it.curves);
}

void visit_fields(MaybeConst<MarkedOp> auto& it, auto&& visit) {
    visit(it.mark, it.suspect);
}

/// The distances are stored elsewhere, with digests of their own.
void visit_fields(MaybeConst<StepComparison> auto& it, auto&& visit) {
    visit(it.step_a, it.step_b, it.ops);
}

void visit_fields(MaybeConst<LayerKey> auto& it, auto&& visit) {
    visit(it.name, it.role);
}

template <class T>
concept Record = requires(T& record) { visit_fields(record, [](auto & ...) {}); };

/// Stored as its bytes.
template <class T>
concept Plain = std::is_arithmetic_v<T> || std::is_enum_v<T> || std::same_as<T, Sketch>;

}  // namespace twinrun
