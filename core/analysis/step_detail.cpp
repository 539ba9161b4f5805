#include "core/analysis/step_detail.h"

#include <algorithm>
#include <deque>
#include <map>
#include <ranges>
#include <utility>

#include "core/analysis/distances/distances.h"
#include "core/trace/digest.h"

namespace twinrun {
namespace {

/// The first place in [0, count) that is `wanted`.
std::optional<std::size_t> first_place(std::size_t count, const auto& wanted) {
    for (std::size_t place = 0; place < count; ++place) {
        if (wanted(place)) {
            return place;
        }
    }
    return std::nullopt;
}

std::vector<OpDetail> lay_out_ops(const std::array<Step, 2>& runs, std::span<const MarkedOp> marks,
                                  std::span<const FindingId> harmless) {
    std::vector<OpDetail> ops;
    std::array<std::size_t, 2> next{};
    for (const auto& [mark, suspect] : marks) {
        OpDetail& op = ops.emplace_back(OpDetail{.mark = mark});
        for (const std::size_t run : {0, 1}) {
            if (mark != (run == 0 ? OpMark::only_b : OpMark::only_a)) {
                op.records[run] = next[run]++;
            }
        }
        if (op.records[0] && op.records[1] && std::ranges::binary_search(harmless, suspect)) {
            op.mark = OpMark::harmless;
        }
    }
    for (const std::size_t run : {0, 1}) {
        if (!marks.empty() && next[run] != runs[run].ops.size()) {
            throw Error(
                "The session's comparison does not fit its runs; `twinrun compare` makes a new "
                "one.");
        }
        while (next[run] < runs[run].ops.size()) {
            ops.emplace_back().records[run] = next[run]++;
        }
    }
    return ops;
}

std::vector<LayerDetail> lay_out_layers(const std::array<Step, 2>& runs,
                                        const std::vector<OpDetail>& ops,
                                        const DistanceGrid& distances) {
    // The stored distances may be exact, while these steps lack their tensors and give estimates.
    std::unordered_map<LayerKey, Distance> stored;
    for (std::size_t layer = 0; layer < distances.layers.size() && distances.steps > 0; ++layer) {
        stored[distances.layers[layer]] = distances.at(0, layer).distance();
    }
    OpMatches matches(runs[0].ops.size());
    for (const OpDetail& op : ops) {
        if (const auto in_a = op.records[0]) {
            matches[*in_a] = op.records[1];
        }
    }
    std::vector<LayerDetail> layers;
    for (const LayerPair& pair : pair_layers(runs[0].layers, runs[1].layers, matches)) {
        LayerDetail& layer = layers.emplace_back(LayerDetail{.key = pair.key()});
        for (const std::size_t run : {0, 1}) {
            if (const LayerRecord* record = run == 0 ? pair.a : pair.b) {
                layer.records[run] = record - runs[run].layers.data();
            }
        }
        if (pair.in_both()) {
            layer.distance = distance_between(*pair.a, *pair.b);
        }
        if (layer.distance.differs() && stored[layer.key].differs()) {
            layer.distance = std::exchange(stored[layer.key], {});
        }
    }
    return layers;
}

/// An event pairs with the next one of run B that has the same kind, subject and line.
std::vector<EventDetail> lay_out_events(const std::array<Step, 2>& runs,
                                        const std::vector<OpDetail>& ops, bool were_compared) {
    std::vector<EventDetail> events;
    std::map<std::uint64_t, std::deque<std::size_t>> without_twin;
    for (const std::size_t run : {0, 1}) {
        std::size_t op = 0;
        for (std::size_t index = 0; index < runs[run].events.size(); ++index) {
            const Event& event = runs[run].events[index];
            while (op < ops.size() && ops[op].records[run] < event.ops_before) {
                ++op;
            }
            auto& waiting = without_twin[digest(Event{.kind = event.kind,
                                                      .subject = event.subject,
                                                      .site = event.site,
                                                      .rank = event.rank})];
            if (run == 1 && !waiting.empty()) {
                EventDetail& pair = events[waiting.front()];
                const Event& counterpart = runs[0].events[waiting.front()];
                waiting.pop_front();
                pair.records[1] = index;
                pair.differs = std::tie(counterpart.given, counterpart.result, counterpart.values,
                                        counterpart.samples) !=
                               std::tie(event.given, event.result, event.values, event.samples);
                continue;
            }
            if (run == 0) {
                waiting.push_back(index);
            }
            events.emplace_back(EventDetail{.before_op = op, .differs = were_compared})
                .records[run] = index;
        }
    }
    std::ranges::stable_sort(events, {}, &EventDetail::before_op);
    return events;
}

/// Whether the op wrote the layer's tensor, as far as the first run that has both can tell.
bool wrote(const StepDetail& detail, const OpDetail& op, const LayerDetail& layer) {
    for (const std::size_t run : {0, 1}) {
        const auto op_index = op.records[run];
        const auto layer_index = layer.records[run];
        if (op_index && layer_index) {
            const LayerRecord& record = detail.runs[run].layers[*layer_index];
            return *op_index < record.ops_before &&
                   std::ranges::any_of(
                       detail.runs[run].ops[*op_index].outputs,
                       [&](const Operand& output) {
                           return output.hash == record.operand.hash ||
                                  (output.buffer == record.operand.buffer &&
                                   *op_index + 1 == record.ops_before);
                       });
        }
    }
    return false;
}

}  // namespace

const OpRecord& StepDetail::record_of(const OpDetail& op) const {
    const std::size_t run = op.records[0] ? 0 : 1;
    return runs[run].ops.at(op.records[run].value_or(0));
}

const Event& StepDetail::record_of(const EventDetail& event) const {
    const std::size_t run = event.records[0] ? 0 : 1;
    return runs[run].events.at(event.records[run].value_or(0));
}

std::optional<std::size_t> StepDetail::find_op(const Finding& finding) const {
    const auto is_named = [&](const OpRecord& record) {
        return record.name.text() == finding.op && record.site.source.text() == finding.source;
    };
    if (finding.is_nonfinite()) {
        const auto run = static_cast<std::size_t>(finding.run());
        return first_place(ops.size(), [&](std::size_t op) {
            const auto index = ops[op].records[run];
            const OpRecord* const record = index ? &runs[run].ops[*index] : nullptr;
            return record != nullptr && is_named(*record) && record->rank == finding.rank &&
                   record->site.module.text() == finding.module &&
                   std::ranges::count(record->finiteness | std::views::drop(record->inputs.size()),
                                      finding.evidence.finiteness) > 0;
        });
    }
    if (finding.is_beyond_rounding()) {
        const auto run = static_cast<std::size_t>(finding.evidence.excess.run);
        return first_place(step == finding.step ? ops.size() : 0, [&](std::size_t op) {
            const auto index = ops[op].records[run];
            const OpRecord* const record = index ? &runs[run].ops[*index] : nullptr;
            return record != nullptr && ops[op].mark != OpMark::equal && is_named(*record) &&
                   (record->site.module.empty() || record->site.module.text() == finding.module);
        });
    }
    return first_place(ops.size(), [&](std::size_t op) {
        const OpRecord& record = record_of(ops[op]);
        const OpMark mark = ops[op].mark;
        return mark != OpMark::equal && mark != OpMark::inherited && is_named(record) &&
               record.site.module.text() == finding.module && record.rank == finding.rank;
    });
}

std::optional<std::size_t> StepDetail::find_layer(const LayerKey& key) const {
    return first_place(layers.size(), [&](std::size_t layer) { return layers[layer].key == key; });
}

std::optional<std::size_t> StepDetail::result_of(std::size_t op) const {
    const auto written = [&](std::size_t layer) { return wrote(*this, ops[op], layers[layer]); };
    const auto differing = first_place(layers.size(), [&](std::size_t layer) {
        return layers[layer].distance.differs() && written(layer);
    });
    return differing ? differing : first_place(layers.size(), written);
}

std::optional<std::size_t> StepDetail::layer_after(std::size_t op) const {
    const std::size_t run = ops[op].records[0] ? 0 : 1;
    const auto follows = [&](std::size_t layer) {
        const auto record = layers[layer].records[run];
        return record && runs[run].layers[*record].ops_before > ops[op].records[run];
    };
    const auto differing = first_place(layers.size(), [&](std::size_t layer) {
        return layers[layer].distance.differs() && follows(layer);
    });
    return differing && ops[op].mark != OpMark::equal ? differing
                                                      : first_place(layers.size(), follows);
}

std::optional<std::size_t> StepDetail::writer_of(std::size_t layer) const {
    for (std::size_t op = ops.size(); op-- > 0;) {
        if (wrote(*this, ops[op], layers[layer])) {
            return op;
        }
    }
    return std::nullopt;
}

StepDetail make_detail(StepIndex step, std::array<Step, 2> runs, std::span<const MarkedOp> marks,
                       std::span<const FindingId> harmless, const DistanceGrid& distances) {
    StepDetail detail{.step = step, .runs = std::move(runs)};
    detail.ops = lay_out_ops(detail.runs, marks, harmless);
    detail.layers = lay_out_layers(detail.runs, detail.ops, distances);
    detail.events = lay_out_events(detail.runs, detail.ops, distances.steps > 0 || !marks.empty());
    return detail;
}

}  // namespace twinrun
