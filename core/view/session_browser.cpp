#include "core/view/session_browser.h"

#include <algorithm>

#include "core/results/masking.h"
#include "core/results/stored_json.h"
#include "core/session/session_reader.h"
#include "core/trace/ranks.h"

namespace twinrun {
namespace {

/// Losses are stored as numbers, in every step.
std::shared_ptr<const Tensor> tensor_of_loss(const LayerRecord& loss) {
    const auto scalar = [](DType dtype, auto value) {
        const auto bytes = std::as_bytes(std::span(&value, 1));
        return std::make_shared<Tensor>(Tensor{dtype, {}, {bytes.begin(), bytes.end()}});
    };
    return loss.dtype == DType::float32 ? scalar(DType::float32, static_cast<float>(loss.loss))
                                        : scalar(DType::float64, loss.loss);
}

std::vector<std::int64_t> contested_in(const StepDetail& detail, std::size_t layer) {
    const auto writer = detail.writer_of(layer);
    return writer ? detail.record_of(detail.ops[*writer]).contested_indices
                  : std::vector<std::int64_t>();
}

}  // namespace

SessionBrowser::SessionBrowser(const std::filesystem::path& path, Ranking ranking)
    : reader_(std::make_shared<SessionReader>(path)) {
    Results results{reader_->runs()};
    for (std::size_t run = 0; run < results.runs.size(); ++run) {
        results.nonfinite.at(run) = finding_from_json(results.runs[run].nonfinite_json);
    }
    if (results.runs.size() == 2) {
        ComparisonOverview comparison = reader_->comparison();
        results.report = report_from_json(comparison.report_json);
        results.growth = std::move(comparison.growth);
        results.layers = reader_->distances({});
        harmless_ = std::move(comparison.harmless);
        take_stored_trials(reader_->trials(), results);
    }
    mask_secrets_in(results);
    results.kept_files = files_of(path, results.runs.front().info);
    const StepIndex end = results.end_step();
    const std::size_t last_run = results.runs.size() - 1;
    const auto has_ops = [&](std::size_t run) {
        const auto step = reader_->step(run, end - results.shift_of(run));
        return step && !step->ops.empty();
    };
    const bool has_tail = has_ops(0) || has_ops(last_run);
    last_step_ = std::max<StepIndex>(0, has_tail ? end : end - 1);
    const auto shared = std::make_shared<Results>(std::move(results));
    results_ = shared;
    if (ranking == Ranking::amplifiers && shared->recordings() != nullptr) {
        shared->amplifiers = find_amplifiers();
    }
}

Amplifiers SessionBrowser::find_amplifiers() const try {
    std::vector<Gain> all;
    for (const StepIndex index : steps_of_most_gain(results_->growth)) {
        std::ranges::move(gains(step(index)), std::back_inserter(all));
    }
    return rank_amplifiers(std::move(all));
} catch (const Error&) {
    // A damaged step must not keep the verdict from opening. The error appears when the user
    // selects that step.
    return {};
}

std::vector<Gain> SessionBrowser::gains(const StepDetail& detail) const {
    // Weights are measured at a step's end, so the first step has to use its own.
    const StepIndex before = std::max(detail.step - 1, results_->layers.first_step);
    return measure_gains(detail, distances({before, before}));
}

DistanceGrid SessionBrowser::distances(StepRange steps) const {
    return results_->report ? reader_->distances(steps) : DistanceGrid();
}

bool SessionBrowser::has_tensors() const {
    return reader_->has_tensors();
}

std::vector<Tensor> SessionBrowser::replayed_inputs() const {
    return reader_->replayed_inputs();
}

StepDetail SessionBrowser::step(StepIndex step) const {
    const auto comparison = results_->report ? reader_->comparison_of(step) : std::nullopt;
    auto a = reader_->step(0, step);
    std::optional<Step> b;
    if (comparison || (!a && results_->report)) {
        b = reader_->step(1, comparison ? comparison->step_b : step - results_->shift_of(1));
    }
    std::array runs{std::move(a).value_or(Step{}), std::move(b).value_or(Step{})};
    for (Step& run : runs) {
        mask_secrets_in(run);
    }
    return make_detail(step, std::move(runs),
                       comparison ? comparison->ops : std::vector<MarkedOp>(), harmless_,
                       distances({step, step}));
}

Inspection SessionBrowser::inspect(const StepDetail& detail, std::size_t layer) const {
    Inspection inspection{.step = detail.step, .layer = detail.layers.at(layer)};
    for (const std::size_t run : {0, 1}) {
        if (const auto index = inspection.layer.records[run]) {
            const LayerRecord& record = detail.runs[run].layers[*index];
            inspection.layouts[run] = record.operand.layout;
            inspection.tensors[run] = record.key.role == Role::loss
                                          ? tensor_of_loss(record)
                                          : reader_->tensor(run, detail.runs[run].index, *index);
        }
    }
    take_kept_tensors(inspection);
    for (const std::size_t run : {0, 1}) {
        if (holds_secret(inspection.layer.key, inspection.layouts[run], inspection.tensors[run])) {
            inspection.tensors = {};
        }
    }
    if (const auto& [a, b] = inspection.tensors; a && b && are_alike(*a, *b)) {
        inspection.difference = compare_tensors(*a, *b);
    }
    if (inspection.shown() == nullptr) {
        inspection.stored_at = nearest_stored_step(detail.step, inspection.layer.key);
    } else {
        inspection.contested = contested_in(detail, layer);
    }
    return inspection;
}

void SessionBrowser::take_kept_tensors(Inspection& inspection) const {
    const auto& values = results_->trials.origin_values;
    const auto [in_a, in_b] = inspection.layer.records;
    if (!values || values->step != inspection.step || !in_a || !in_b) {
        return;
    }
    const auto a = reader_->kept_layer(0, *in_a);
    const auto b = reader_->kept_layer(1, *in_b);
    if (a && b) {
        inspection.tensors = {a->tensor, b->tensor};
        inspection.is_from_other_runs = a->is_from_other_runs || b->is_from_other_runs;
    }
}

std::optional<StepIndex> SessionBrowser::nearest_stored_step(StepIndex step,
                                                             const LayerKey& key) const {
    // `--tensors auto` stores steps 0, 1, 2, 4, 8, … until its budget is spent.
    std::vector<StepIndex> candidates{0};
    for (StepIndex power = 1; power < results_->steps(); power *= 2) {
        candidates.push_back(power);
    }
    // From a step in which the runs differ, one in which they are equal is no help.
    if (const StepIndex parting = results_->focus_step(); step >= parting) {
        std::erase_if(candidates, [parting](StepIndex at) { return at < parting; });
    }
    std::ranges::stable_sort(candidates, {}, [step](StepIndex at) { return std::abs(at - step); });
    const auto found = std::ranges::find_if(
        candidates, [&](StepIndex at) { return reader_->has_tensor(0, at, key); });
    return found == candidates.end() ? std::nullopt : std::optional(*found);
}

std::optional<std::size_t> telling_layer(const Finding* finding, const StepDetail& detail) {
    if (finding != nullptr && finding->is_beyond_rounding()) {
        const Excess& excess = finding->evidence.excess;
        if (const auto layer = detail.find_layer({LayerName(Symbol(excess.layer)), excess.role})) {
            return layer;
        }
    }
    if (const auto op = finding != nullptr ? detail.find_op(*finding) : std::nullopt) {
        const auto result = detail.result_of(*op);
        return result && detail.layers[*result].distance.differs() ? result
                                                                   : detail.layer_after(*op);
    }
    const auto merit = [&](const LayerDetail& layer) {
        return std::tuple(layer.distance.differs(),
                          finding != nullptr && finding->step == detail.step &&
                              name_on(finding->rank, finding->module) == layer.key.name.text(),
                          layer.key.role != Role::loss);
    };
    if (detail.layers.empty()) {
        return std::nullopt;
    }
    return std::ranges::max_element(detail.layers, {}, merit) - detail.layers.begin();
}

}  // namespace twinrun
