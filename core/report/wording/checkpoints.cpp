// The answer to whether two checkpoints are identical.

#include "core/report/wording/parts.h"

namespace twinrun {
namespace {

struct EntryCounts {
    std::int64_t equal = 0;
    std::int64_t different = 0;
    std::int64_t in_one = 0;

    [[nodiscard]] std::int64_t total() const { return equal + different + in_one; }
};

EntryCounts count_entries(const CheckpointReport& files, Role role) {
    EntryCounts counts;
    for (const auto& [key, distance] : files.tensors) {
        if (key.role != role) {
            continue;
        }
        if (distance.differs()) {
            ++counts.different;
        } else if (distance.measure == Measure::equal) {
            ++counts.equal;
        } else {
            ++counts.in_one;
        }
    }
    return counts;
}

std::string describe_counts(const EntryCounts& counts, const char* noun) {
    return fmt::format("Of {}: {} equal, {} different, {} in one file only.",
                       counted(counts.total(), noun), counts.equal, counts.different,
                       counts.in_one);
}

std::string checkpoint_headline(const Report& report, const CheckpointReport& files) {
    if (report.verdict == Verdict::inconclusive) {
        return "No verdict: the checkpoints hold no tensor, and not all that they hold could be "
               "compared.";
    }
    const EntryCounts tensors = count_entries(files, Role::parameter);
    if (!report.origins.empty()) {
        const Finding& first = report.origins.front();
        const bool tensors_are_equal = tensors.equal > 0 && tensors.equal == tensors.total();
        return fmt::format("{} checkpoints differ, first in {}: {}.",
                           tensors_are_equal ? "All tensors are equal, but the" : "The",
                           first.module, diagnose(first).clause);
    }
    const std::int64_t others = count_entries(files, Role::buffer).total();
    const auto unread = std::ranges::count(report.caveats, Limit::unread_object, &Caveat::limit);
    return fmt::format("Identical in every bit of {}{}{}.", counted(tensors.total(), "tensor"),
                       others == 0 ? "" : " and " + counted(others, "other value"),
                       unread == 0 ? ""
                                   : fmt::format("; {} more {} not compared", unread,
                                                 unread == 1 ? "was" : "were"));
}

/// Empty unless several tensors differ. A file's order says nothing of where a difference began.
std::string largest_gap(const CheckpointReport& files) {
    auto measured = files.tensors;
    std::erase_if(measured, [](const LayerDistance& tensor) {
        return tensor.key.role != Role::parameter || !(tensor.distance.relative > 0);
    });
    if (measured.size() < 2) {
        return "";
    }
    const LayerDistance largest = std::ranges::max(
        measured, {}, [](const LayerDistance& tensor) { return tensor.distance.relative; });
    return fmt::format(" The largest relative distance is {}, in {}.", describe(largest.distance),
                       largest.key.name.text());
}

std::string checkpoint_detail(const CheckpointReport& files) {
    const EntryCounts others = count_entries(files, Role::buffer);
    return describe_counts(count_entries(files, Role::parameter), "tensor") +
           (others.total() == 0 ? "" : " " + describe_counts(others, "other value")) +
           largest_gap(files);
}

TextTable differing_tensors(const CheckpointReport& files) {
    TextTable table{{"Distance", "Name"}};
    for (const auto& [key, distance] : files.tensors) {
        // A distance says little of text and files, and some types have no sketch to give one.
        if (distance.differs() &&
            (key.role != Role::parameter ||
             (distance.measure == Measure::estimated && distance.absolute == 0))) {
            table.rows.push_back({"differs", key.name.text()});
        } else if (distance.measure != Measure::equal) {
            table.rows.push_back(
                {distance.differs() ? describe(distance) : "in one only", key.name.text()});
        }
    }
    return table;
}

}  // namespace

std::optional<Wording> words_for_checkpoint(const Evidence& seen, const Finding& /*finding*/) {
    const std::string advice =
        std::string("A checkpoint cannot name the step or the op: ") + how_to_record;
    if (seen.symptom == Symptom::extra_tensor) {
        return Wording{"only file " + name_of(seen.only_in.value_or(Side::a)) + " has it", advice};
    }
    if (!seen.is({Symptom::tensor_values, Symptom::tensor_layout})) {
        return std::nullopt;
    }
    // Only short values are given. Of others the evidence has the layout, which may be the same.
    return Wording{seen.a == seen.b ? "its values differ"
                                    : fmt::format("it is {} in A and {} in B", seen.a, seen.b),
                   advice};
}

Answer answer_on_checkpoints(const Report& report, const CheckpointReport& files) {
    return {.headline = checkpoint_headline(report, files),
            .detail = checkpoint_detail(files),
            .cure = cure_for_files(report),
            .sections = {{.title = "What differs, and by what relative distance",
                          .table = differing_tensors(files)}}};
}

std::string checkpoints_beside_logs(const CheckpointReport& files) {
    const auto first = std::ranges::find_if(files.tensors, [](const LayerDistance& layer) {
        return layer.distance.measure != Measure::equal;
    });
    return (first == files.tensors.end() ? "The checkpoints beside the logs are equal. "
                                         : "The checkpoints beside the logs differ too, first in " +
                                               first->key.name.text() + ". ") +
           checkpoint_detail(files);
}

}  // namespace twinrun
