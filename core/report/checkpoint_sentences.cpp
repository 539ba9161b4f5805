#include "core/report/checkpoint_sentences.h"

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/report/sentences.h"

namespace twinrun {
namespace {

struct Tally {
    std::int64_t equal = 0;
    std::int64_t different = 0;
    std::int64_t in_one = 0;

    [[nodiscard]] std::int64_t total() const { return equal + different + in_one; }
};

Tally tally(const CheckpointReport& files, Role role) {
    Tally counts;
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

std::string describe(const Tally& counts, const char* noun) {
    return fmt::format("Of {}: {} equal, {} different, {} in one file only.",
                       counted(counts.total(), noun), counts.equal, counts.different,
                       counts.in_one);
}

}  // namespace

std::string checkpoint_headline(const Report& report, const CheckpointReport& files) {
    const Tally tensors = tally(files, Role::parameter);
    if (!report.origins.empty()) {
        const Origin& first = report.origins.front();
        const bool tensors_are_equal = tensors.equal > 0 && tensors.equal == tensors.total();
        return fmt::format("{} checkpoints differ, first in {}: {}.",
                           tensors_are_equal ? "All tensors are equal, but the" : "The",
                           first.module, diagnose(first).evidence);
    }
    const std::int64_t others = tally(files, Role::buffer).total();
    const auto unread = std::ranges::count(report.caveats, Limit::unread_object, &Caveat::limit);
    return fmt::format("Identical in every bit of {}{}{}.", counted(tensors.total(), "tensor"),
                       others == 0 ? "" : " and " + counted(others, "other value"),
                       unread == 0 ? ""
                                   : fmt::format("; {} more {} not compared", unread,
                                                 unread == 1 ? "was" : "were"));
}

std::string checkpoint_detail(const CheckpointReport& files) {
    const Tally others = tally(files, Role::buffer);
    return describe(tally(files, Role::parameter), "tensor") +
           (others.total() == 0 ? "" : " " + describe(others, "other value"));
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

std::vector<std::string> differing_tensors(const CheckpointReport& files) {
    std::vector<std::string> lines;
    for (const auto& [key, distance] : files.tensors) {
        // A distance says little of text and files, and some types have no sketch to give one.
        if (distance.differs() &&
            (key.role != Role::parameter ||
             (distance.measure == Measure::estimated && distance.absolute == 0))) {
            lines.push_back(fmt::format("{:<11} {}", "differs", key.name.text()));
        } else if (distance.measure != Measure::equal) {
            lines.push_back(fmt::format("{:<11} {}",
                                        distance.differs() ? describe(distance) : "in one only",
                                        key.name.text()));
        }
    }
    return lines;
}

}  // namespace twinrun
