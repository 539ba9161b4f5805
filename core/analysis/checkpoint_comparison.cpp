#include "core/analysis/checkpoint_comparison.h"

#include <cmath>

#include "core/analysis/distances/distances.h"
#include "core/base/text.h"
#include "core/tensors/elements.h"

namespace twinrun {
namespace {

bool is_unread(const LayerRecord* record) {
    return record != nullptr && record->operand.hash == Hash::unread;
}

/// Empty unless it is a single number or a short text, whose value says more than its layout.
std::string short_value(const LayerRecord& record) {
    constexpr std::size_t longest_text = 100;
    const Tensor* const tensor = record.tensor.get();
    const LayoutParts& layout = *record.operand.layout;
    if (layout.dtype == "None" || layout.dtype == "empty") {
        return layout.dtype;
    }
    if (tensor != nullptr && layout.dtype == "text" && tensor->bytes.size() <= longest_text) {
        return '"' +
               std::string(reinterpret_cast<const char*>(tensor->bytes.data()),
                           tensor->bytes.size()) +
               '"';
    }
    if (tensor == nullptr || !tensor->shape.empty() || layout.dtype != name_of(tensor->dtype)) {
        return "";
    }
    if (tensor->dtype == DType::boolean) {
        return bits_at(*tensor, 0) != 0 ? "True" : "False";
    }
    return tensor->dtype == DType::int64
               ? std::to_string(static_cast<std::int64_t>(bits_at(*tensor, 0)))
               : format_number(value_at(*tensor, 0));
}

/// Entries without a namesake are paired by order and shape, which is only a guess. It stands if
/// one name is the other with wrappers in it, such as "module." and "_orig_mod.".
bool are_strangers(const LayerPair& pair) {
    if (!pair.in_both() || pair.a->key == pair.b->key) {
        return false;
    }
    const auto parts_of = [](std::string name) {
        std::ranges::replace(name, '/', '.');
        return split(name, '.');
    };
    std::vector<std::string> shorter = parts_of(pair.a->key.name.text());
    std::vector<std::string> longer = parts_of(pair.b->key.name.text());
    if (shorter.size() > longer.size()) {
        std::swap(shorter, longer);
    }
    auto wanted = shorter.begin();
    for (const std::string& part : longer) {
        wanted += wanted != shorter.end() && part == *wanted ? 1 : 0;
    }
    return wanted != shorter.end() || shorter.back() != longer.back();
}

Evidence evidence_in(const LayerPair& tensor) {
    if (!tensor.in_both()) {
        return {Symptom::extra_tensor, tensor.a != nullptr ? Side::a : Side::b};
    }
    const Layout a = tensor.a->operand.layout;
    const Layout b = tensor.b->operand.layout;
    const std::array values{short_value(*tensor.a), short_value(*tensor.b)};
    if (!values[0].empty() && !values[1].empty() && values[0] != values[1]) {
        return {.symptom = Symptom::tensor_values, .a = values[0], .b = values[1]};
    }
    // The length of a text or of a file is part of its value.
    const bool are_alike =
        a == b || (a->dtype == b->dtype && (a->dtype == "text" || a->dtype == "file"));
    return {.symptom = are_alike ? Symptom::tensor_values : Symptom::tensor_layout,
            .a = a.text(),
            .b = are_alike ? a.text() : b.text()};
}

/// Equal plain values alone prove nothing if the weights may be in an object that was not read.
Verdict verdict_on(const Report& report, const CheckpointReport& files) {
    if (!report.origins.empty()) {
        return Verdict::diverged;
    }
    const bool has_tensors = std::ranges::any_of(files.tensors, [](const LayerDistance& layer) {
        return layer.key.role == Role::parameter;
    });
    const bool has_read_all = report.find(Limit::unread_object) == nullptr;
    return has_tensors || (files.tensors_compared > 0 && has_read_all) ? Verdict::identical
                                                                       : Verdict::inconclusive;
}

}  // namespace

CheckpointComparison compare_checkpoints(const std::vector<LayerRecord>& a,
                                         const std::vector<LayerRecord>& b) {
    const std::vector<LayerPair> tensors = pair_layers(a, b, {});
    StepDistances distances = measure_step(0, tensors);
    Report report{.steps_compared = 1};
    CheckpointReport& details = report.details.emplace<CheckpointReport>();
    std::vector<std::pair<LayerPair, LayerDistance>> measured_pairs;
    for (auto measured = distances.layers.begin(); const LayerPair& pair : tensors) {
        const LayerDistance layer = pair.in_both() ? *measured++ : LayerDistance{pair.key()};
        if (are_strangers(pair)) {
            measured_pairs.push_back({{pair.a, nullptr}, {pair.a->key}});
            measured_pairs.push_back({{nullptr, pair.b}, {pair.b->key}});
        } else {
            measured_pairs.emplace_back(pair, layer);
        }
    }
    const LayerPair* first_differing = nullptr;
    for (auto& [tensor, layer] : measured_pairs) {
        if (is_unread(tensor.a) && is_unread(tensor.b) &&
            tensor.a->operand.layout == tensor.b->operand.layout) {
            report.caveats.push_back({.limit = Limit::unread_object,
                                      .subject = tensor.key().name.text(),
                                      .twin = tensor.a->operand.layout.text()});
            continue;
        }
        if (tensor.in_both() && layer.distance.measure == Measure::none) {
            layer.distance = {Measure::exact, INFINITY, INFINITY};  // They are of two kinds.
        }
        details.tensors.push_back(layer);
        details.tensors_compared += tensor.in_both() ? 1 : 0;
        // A weight that differs matters more than an epoch or a file that does.
        if (layer.distance.measure != Measure::equal &&
            (first_differing == nullptr || (first_differing->key().role != Role::parameter &&
                                            layer.key.role == Role::parameter))) {
            first_differing = &tensor;
        }
    }
    if (first_differing != nullptr) {
        report.origins = {{.module = first_differing->key().name.text(),
                           .cause = Cause::state,
                           .certainty = Certainty::observed,
                           .evidence = evidence_in(*first_differing)}};
    }

    const auto is_renamed = [](const LayerPair& tensor) {
        return tensor.in_both() && tensor.a->key != tensor.b->key && !are_strangers(tensor);
    };
    if (const auto first = std::ranges::find_if(tensors, is_renamed); first != tensors.end()) {
        report.caveats.push_back({.limit = Limit::renamed_tensors,
                                  .count = std::ranges::count_if(tensors, is_renamed),
                                  .subject = first->a->key.name.text(),
                                  .twin = first->b->key.name.text()});
    }
    report.verdict = verdict_on(report, details);
    return {std::move(report), std::move(distances)};
}

}  // namespace twinrun
