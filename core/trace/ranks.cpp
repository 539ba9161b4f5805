#include "core/trace/ranks.h"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "core/trace/weaving.h"

namespace twinrun {
namespace {

LayerName on_rank(Rank rank, const LayerName& name) {
    LayerNameParts parts = *name;
    parts.rank = rank;
    return LayerName(parts);
}

class JoinedRun final : public RunSource {
public:
    explicit JoinedRun(std::vector<std::unique_ptr<RunSource>> parts)
        : parts_(std::move(parts)), tails_(parts_.size()), is_over_(parts_.size()) {
        std::ranges::sort(parts_, {}, [](const auto& part) { return part->info().ranks; });
        info_ = parts_.front()->info();
        const std::vector<Setting> common = info_.settings;
        for (const auto& part : std::span(parts_).subspan(1)) {
            add_info(part->info(), common);
        }
        std::ranges::sort(info_.ranks);
        if (const auto twice = std::ranges::adjacent_find(info_.ranks);
            twice != info_.ranks.end()) {
            throw Error(
                "Rank " + std::to_string(*twice) +
                " is in two of one run's recordings; keep each run's in a folder of their own.");
        }
    }

    RunInfo info() override { return info_; }

    std::optional<Step> next() override {
        std::vector<Step> steps;
        for (std::size_t part = 0; part < parts_.size() && !has_broken_off_; ++part) {
            if (auto step = next_of(part)) {
                steps.push_back(std::move(*step));
            }
        }
        if (steps.empty()) {
            for (auto& tail : tails_) {
                if (auto step = std::exchange(tail, std::nullopt)) {
                    steps.push_back(std::move(*step));
                }
            }
        }
        // A step that lacks a rank would look like a different computation, so it is dropped.
        if (steps.empty() || has_broken_off_) {
            return std::nullopt;
        }
        Step woven = weave(std::move(steps));
        woven.index = next_index_++;
        return woven;
    }

    RunEnd end() override {
        RunEnd worst;
        for (std::size_t part = 0; part < parts_.size(); ++part) {
            if (const RunEnd end = is_over_[part] ? parts_[part]->end() : RunEnd{};
                end.ending > worst.ending ||
                (end.ending == worst.ending && worst.message.empty())) {
                worst = end;
            }
        }
        return worst;
    }

    ResumePoints resume_points() override {
        ResumePoints points;
        for (const auto& part : parts_) {
            points.add_rank(part->resume_points());
        }
        return points;
    }

private:
    void add_info(const RunInfo& part, const std::vector<Setting>& common) {
        if (part.ranks.empty() || info_.ranks.empty() || part.world_size != info_.world_size) {
            throw Error(
                "These recordings are not ranks of one run; keep each run's in a folder of their "
                "own.");
        }
        std::ranges::copy(part.ranks, std::back_inserter(info_.ranks));
        for (Setting setting : part.settings) {
            if (std::ranges::count(common, setting) == 0) {
                if (LayerNameParts::parse(setting.name).rank == no_rank) {
                    setting.name = name_on(part.ranks.front(), setting.name);
                }
                info_.settings.push_back(std::move(setting));
            }
        }
    }

    /// Holds a part's tail (its ops after the last step) back until all parts have ended.
    std::optional<Step> next_of(std::size_t part) {
        while (!is_over_[part]) {
            auto step = parts_[part]->next();
            if (step && !step->is_tail) {
                return step;
            }
            if (step) {
                tails_[part] = std::move(step);
            } else {
                is_over_[part] = true;
                has_broken_off_ |= parts_[part]->end().ending != Ending::completed;
            }
        }
        return std::nullopt;
    }

    std::vector<std::unique_ptr<RunSource>> parts_;
    std::vector<std::optional<Step>> tails_;
    std::vector<bool> is_over_;
    RunInfo info_;
    StepIndex next_index_ = 0;
    bool has_broken_off_ = false;
};

}  // namespace

void put_on_rank(Step& step, Rank rank, std::int32_t world_size) {
    for (OpRecord& op : step.ops) {
        op.rank = rank;
    }
    for (Event& event : step.events) {
        event.rank = rank;
    }
    for (LayerRecord& layer : step.layers) {
        layer.key.name = on_rank(rank, layer.key.name);
    }
    for (FoundState& state : step.found_state) {
        state.key.name = on_rank(rank, state.key.name);
    }
    for_each_operand(step, [&](Operand& operand) {
        if (operand.buffer != BufferId::host) {
            operand.buffer = static_cast<BufferId>(
                static_cast<std::uint32_t>(operand.buffer) * world_size + rank);
        }
    });
}

std::string name_on(Rank rank, const std::string& name) {
    return LayerNameParts{.name = name, .rank = rank}.text();
}

std::unique_ptr<RunSource> join_ranks(std::vector<std::unique_ptr<RunSource>> parts) {
    return parts.size() == 1 ? std::move(parts.front())
                             : std::make_unique<JoinedRun>(std::move(parts));
}

}  // namespace twinrun
