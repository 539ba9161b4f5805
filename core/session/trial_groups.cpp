#include "core/session/trial_groups.h"

#include "core/base/checksum.h"
#include "core/base/collect.h"
#include "core/session/group_fields.h"
#include "core/session/layout.h"
#include "core/trace/digest.h"

namespace twinrun {
namespace {

using namespace hdf5;

struct InputRow {
    TWINRUN_RECORD(InputRow);
    TWINRUN_FIELD(DType, dtype) = DType::other;
    TWINRUN_FIELD(std::uint64_t, digest) = 0;
};

std::string numbered_path(const char* group, std::size_t number) {
    return group + ("/" + std::to_string(number));
}

struct KeptRow {
    TWINRUN_RECORD(KeptRow);
    TWINRUN_FIELD(KeptTensor, kept, .storage = Storage::flat);
    TWINRUN_FIELD(DType, dtype) = DType::other;
    TWINRUN_FIELD(std::uint64_t, digest) = 0;
};

std::string path_of(const KeptTensor& kept) {
    return layout::run_name(static_cast<std::size_t>(kept.run)) + "/" + name_of(kept.kind) + "/" +
           std::to_string(kept.number);
}

/// Makes a group, in the place of any earlier one, that holds a report and its checksum.
Group create_report_group(const Group& root, const std::string& name, const std::string& json) {
    root.remove(name);
    Group group = root.create_group(name);
    group.write_text("report", json);
    group.set("digest", checksum(json));
    return group;
}

std::string read_report_of(const Group& root, const std::string& name) {
    if (!root.has(name)) {
        return "";
    }
    const Group group = root.group(name);
    std::string json = group.dataset("report").read_text();
    require(checksum(json) == group.get<std::uint64_t>("digest"),
            "its " + name + " does not match its checksum");
    return json;
}

void write_other_runs(const Group& root, const OtherRuns& others) {
    root.remove("other_runs");
    const Group group = root.create_group("other_runs");
    std::vector<std::string> labels;
    for (const OtherGrowth& curve : others.curves) {
        write_table(group, numbered_path("growth", labels.size()), curve.growth);
        labels.push_back(curve.label);
    }
    write_table(group, "curves", others.curves);
    group.write_strings("labels", labels, {labels.size()});
    write_fields(group, others);
    group.set("digest", digest(others));
}

OtherRuns read_other_runs(const Group& root) {
    if (!root.has("other_runs")) {
        return {};
    }
    const Group group = root.group("other_runs");
    MissingFields missing;
    OtherRuns others{.curves = read_table<OtherGrowth>(group, "curves", missing)};
    read_fields(group, others, missing);
    const auto labels = group.dataset("labels").read_strings();
    require(others.curves.size() == labels.size(), "its list of other runs is incomplete");
    Allowance allowance(group);
    for (std::size_t row = 0; OtherGrowth& curve : others.curves) {
        curve.label = labels[row];
        curve.growth = read_table<GrowthPoint>(group, numbered_path("growth", row++), missing);
        allowance.take(curve.growth);
    }
    require(digest(others, missing) == group.get<std::uint64_t>("digest"),
            "its other runs do not match their checksum");
    return others;
}

void write_explanation(const Group& root, const std::string& json, std::span<const Tensor> inputs) {
    const Group group = create_report_group(root, "explanation", json);
    std::vector<InputRow> rows;
    for (const Tensor& input : inputs) {
        group.write_tensor(numbered_path("inputs", rows.size()), input);
        rows.push_back({input.dtype, digest(input)});
    }
    write_table(group, "input_list", rows);
}

void write_closer_look(const Group& root, const std::string& json,
                       std::span<const KeptTensor> tensors) {
    const Group group = create_report_group(root, "closer_look", json);
    std::vector<KeptRow> rows;
    std::unordered_map<std::uint64_t, std::string> written;
    for (const KeptTensor& kept : tensors) {
        rows.push_back({kept, kept.tensor->dtype, digest(*kept.tensor)});
        const auto [first, is_new] =
            written.try_emplace(rows.back().digest, group.path() + "/" + path_of(kept));
        if (is_new) {
            group.write_tensor(path_of(kept), *kept.tensor);
        } else {
            group.link(path_of(kept), first->second);
        }
    }
    write_table(group, "tensor_list", rows);
}

void write_rounding(const Group& root, const StoredRounding& rounding) {
    const Group group = root.create_group("rounding");
    const std::vector<LayerKey>& layers = rounding.floors.layers;
    group.write_strings("layer_names",
                        collect(layers, [](const LayerKey& key) { return key.name.text(); }),
                        {layers.size()});
    write_table(group, "layer_roles", collect(layers, &LayerKey::role));
    write_fields(group, rounding);
    group.set("digest", digest(rounding));
}

std::optional<StoredRounding> read_rounding(const Group& root) {
    if (!root.has("rounding")) {
        return std::nullopt;
    }
    const Group group = root.group("rounding");
    MissingFields missing;
    StoredRounding rounding;
    read_fields(group, rounding, missing);
    Floors& floors = rounding.floors;
    const auto names = group.dataset("layer_names").read_strings();
    const auto roles = read_table<Role>(group, "layer_roles", missing);
    require(names.size() == roles.size(), "its list of judged layers is incomplete");
    for (const std::string& name : names) {
        floors.layers.push_back({LayerName(Symbol(name)), roles[floors.layers.size()]});
    }
    require(digest(rounding, missing) == group.get<std::uint64_t>("digest") &&
                floors.growth.size() == floors.floor.size() &&
                std::ranges::is_sorted(floors.judged, {}, &JudgedLayer::step) &&
                std::ranges::all_of(floors.judged,
                                    [&](const JudgedLayer& judged) {
                                        return judged.layer < names.size() && judged.step >= 0;
                                    }),
            "its floors do not match their checksum");
    return rounding;
}

}  // namespace

void write_trial_groups(const Group& root, const StoredTrials& trials) {
    if (trials.other_runs != OtherRuns()) {
        write_other_runs(root, trials.other_runs);
    }
    if (trials.rounding) {
        write_rounding(root, *trials.rounding);
    }
    if (!trials.closer_look.empty()) {
        write_closer_look(root, trials.closer_look, trials.kept_tensors);
    }
    if (!trials.explanation.empty()) {
        write_explanation(root, trials.explanation, trials.replayed_inputs);
    }
}

StoredTrials read_trial_groups(const Group& root) {
    return {read_other_runs(root), read_rounding(root), read_report_of(root, "closer_look"),
            read_report_of(root, "explanation")};
}

std::vector<Tensor> read_replayed_inputs(const Group& root) {
    const Group group = root.group("explanation");
    std::vector<Tensor> inputs;
    Allowance allowance(group);
    MissingFields missing;
    for (const InputRow& row : read_table<InputRow>(group, "input_list", missing)) {
        inputs.push_back(
            group.read_tensor(numbered_path("inputs", inputs.size()), row.dtype, row.digest));
        allowance.take(inputs.back().bytes);
    }
    return inputs;
}

std::optional<KeptTensor> read_kept_layer(const Group& root, Side run, std::size_t record) {
    if (!root.has("closer_look")) {
        return std::nullopt;
    }
    const Group group = root.group("closer_look");
    MissingFields missing;
    for (auto [kept, dtype, expected] : read_table<KeptRow>(group, "tensor_list", missing)) {
        if (kept.run == run && kept.kind == KeptKind::layers && kept.number == record) {
            kept.tensor =
                std::make_shared<Tensor>(group.read_tensor(path_of(kept), dtype, expected));
            return kept;
        }
    }
    return std::nullopt;
}

}  // namespace twinrun
