#include "core/session/trial_groups.h"

#include "core/base/checksum.h"
#include "core/session/group_fields.h"
#include "core/trace/digest.h"

namespace twinrun {
namespace {

using namespace hdf5;

struct InputRow {
    TWINRUN_RECORD(InputRow);
    TWINRUN_FIELD(DType, dtype) = DType::other;
    TWINRUN_FIELD(std::uint64_t, digest) = 0;
};

std::string numbered(const char* group, std::size_t number) {
    return group + ("/" + std::to_string(number));
}

}  // namespace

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
        write_table(group, numbered("growth", labels.size()), curve.growth);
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
        curve.growth = read_table<GrowthPoint>(group, numbered("growth", row++), missing);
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
        group.write_tensor(numbered("inputs", rows.size()), input);
        rows.push_back({input.dtype, digest(input)});
    }
    write_table(group, "input_list", rows);
}

std::string read_explanation(const Group& root) {
    return read_report_of(root, "explanation");
}

std::vector<Tensor> read_replayed_inputs(const Group& root) {
    const Group group = root.group("explanation");
    std::vector<Tensor> inputs;
    Allowance allowance(group);
    MissingFields missing;
    for (const InputRow& row : read_table<InputRow>(group, "input_list", missing)) {
        inputs.push_back(
            group.read_tensor(numbered("inputs", inputs.size()), row.dtype, row.digest));
        allowance.take(inputs.back().bytes);
    }
    return inputs;
}

}  // namespace twinrun
