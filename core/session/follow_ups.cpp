#include "core/session/follow_ups.h"

#include "core/base/checksum.h"
#include "core/session/growth_table.h"
#include "core/session/layout.h"
#include "core/trace/digest.h"

namespace twinrun {
namespace {

using hdf5::require;

struct CurveRow {
    OtherKind kind;
    hdf5::Flag diverged;

    void fields(const auto& field) {
        field("kind", kind);
        field("diverged", diverged);
    }
};

struct InputRow {
    DType dtype;
    std::uint64_t digest;

    void fields(const auto& field) {
        field("dtype", dtype);
        field("digest", digest);
    }
};

std::string numbered(const char* group, std::size_t number) {
    return group + ("/" + std::to_string(number));
}

}  // namespace

void write_other_runs(const hdf5::Group& root, const OtherRuns& others) {
    const hdf5::Group group = root.create_group("other_runs");
    std::vector<CurveRow> rows;
    std::vector<std::string> labels;
    for (const OtherGrowth& curve : others.curves) {
        write_growth(group, numbered("growth", rows.size()), curve.growth);
        rows.push_back({curve.kind, layout::flag(curve.diverged)});
        labels.push_back(curve.label);
    }
    group.write("curves", rows);
    group.write_strings("labels", labels, {labels.size()});
    group.write_text("fix", others.fix_json);
    group.set("digest", digest(others));
}

OtherRuns read_other_runs(const hdf5::Group& root) {
    if (!root.has("other_runs")) {
        return {};
    }
    const hdf5::Group group = root.group("other_runs");
    const auto rows = group.dataset("curves").read<CurveRow>();
    const auto labels = group.dataset("labels").read_strings();
    require(rows.size() == labels.size(), "its list of other runs is incomplete");
    OtherRuns others{group.dataset("fix").read_text()};
    hdf5::Allowance allowance(group);
    for (std::size_t row = 0; row < rows.size(); ++row) {
        require(is_known(rows[row].kind), "a table holds an unknown value");
        others.curves.push_back({rows[row].kind, labels[row], rows[row].diverged == hdf5::Flag::yes,
                                 read_growth(group, numbered("growth", row))});
        allowance.take(others.curves.back().growth);
    }
    require(digest(others) == group.get<std::uint64_t>("digest"),
            "its other runs do not match their checksum");
    return others;
}

void write_explanation(const hdf5::Group& root, const std::string& json,
                       std::span<const Tensor> inputs) {
    root.remove("explanation");
    const hdf5::Group group = root.create_group("explanation");
    std::vector<InputRow> rows;
    for (const Tensor& input : inputs) {
        group.write_tensor(numbered("inputs", rows.size()), input);
        rows.push_back({input.dtype, digest(input)});
    }
    group.write("input_list", rows);
    group.write_text("report", json);
    group.set("digest", checksum(json));
}

std::string read_explanation(const hdf5::Group& root) {
    if (!root.has("explanation")) {
        return "";
    }
    const hdf5::Group group = root.group("explanation");
    std::string json = group.dataset("report").read_text();
    require(checksum(json) == group.get<std::uint64_t>("digest"),
            "its explanation does not match its checksum");
    return json;
}

std::vector<Tensor> read_replayed_inputs(const hdf5::Group& root) {
    const hdf5::Group group = root.group("explanation");
    std::vector<Tensor> inputs;
    hdf5::Allowance allowance(group);
    for (const InputRow& row : group.dataset("input_list").read<InputRow>()) {
        inputs.push_back(
            group.read_tensor(numbered("inputs", inputs.size()), row.dtype, row.digest));
        allowance.take(inputs.back().bytes);
    }
    return inputs;
}

}  // namespace twinrun
