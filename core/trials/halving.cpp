#include "core/trials/halving.h"

#include <cmath>
#include <map>
#include <numeric>
#include <span>

namespace twinrun {
namespace {

class Halving {
public:
    explicit Halving(const HalvingPlan& plan)
        : plan_(&plan),
          count_(plan.weights.size()),
          readings_{{0, plan.with_none}, {count_, plan.with_all}},
          none_was_tried_(plan.none_was_tried),
          all_was_repeated_(plan.all_was_repeated) {}

    std::optional<std::vector<std::size_t>> run() {
        for (waiting_ = {{0, count_}}; !waiting_.empty();) {
            const auto [low, high] = waiting_.back();
            waiting_.pop_back();
            search(low, high);
        }
        drop_causes_that_cancel();
        for (std::size_t turn = 0; !causes_.empty() && trials_ < plan_->trials_to_spend; ++turn) {
            repeat(causes_.front() + (turn % 2 == 0 ? 1 : 0));
        }
        return varies_otherwise_ ? std::nullopt : std::optional(causes_);
    }

private:
    Reading make_trial(std::size_t pinned) {
        ++trials_;
        const Reading reading = plan_->try_with(pinned);
        all_was_repeated_ |= reading == plan_->with_all;
        return plan_->cause_is_noisy && reading != plan_->with_all ? plan_->with_none : reading;
    }

    void repeat(std::size_t pinned) {
        if (make_trial(pinned) != readings_.at(pinned)) {
            varies_otherwise_ = true;
            causes_.clear();
        }
    }

    [[nodiscard]] std::size_t middle_of(std::size_t low, std::size_t high) const {
        const std::span weights = std::span(plan_->weights).subspan(low, high - low);
        double left = std::reduce(weights.begin(), weights.end()) / 2 - weights.front();
        std::size_t taken = 1;
        for (; taken + 1 < weights.size() && std::abs(left - weights[taken]) < std::abs(left);
             ++taken) {
            left -= weights[taken];
        }
        return low + taken;
    }

    void search(std::size_t low, std::size_t high) {
        if (varies_otherwise_ || readings_.at(low) == readings_.at(high) ||
            trials_ >= plan_->most_trials) {
            return;
        }
        if (high - low == 1) {
            judge(low);
            return;
        }
        const std::size_t middle = middle_of(low, high);
        readings_[middle] = make_trial(middle);
        // A third result means either that there are several causes, or that every run differs.
        if (!all_was_repeated_ && readings_[middle] != readings_.at(low)) {
            repeat(count_);
        }
        waiting_.insert(waiting_.end(), {{middle, high}, {low, middle}});
    }

    /// Two readings of a clock change the result if they come from different runs, since the time
    /// between them is then one that no run can have. Together they change nothing.
    void drop_causes_that_cancel() {
        std::map<Reading, std::size_t> first_with;
        for (const auto& [pinned, reading] : readings_) {
            const std::size_t from = first_with.try_emplace(reading, pinned).first->second;
            std::erase_if(causes_, [from, to = pinned](std::size_t cause) {
                return from <= cause && cause < to;
            });
        }
    }

    /// A suspect is a cause only if the trials on both sides of it were really made.
    void judge(std::size_t suspect) {
        if (suspect == 0 && !none_was_tried_) {
            readings_[0] = make_trial(0);
        }
        if (!all_was_repeated_) {
            repeat(count_);
        }
        if (!varies_otherwise_ && readings_.at(suspect) != readings_.at(suspect + 1)) {
            causes_.push_back(suspect);
        }
    }

    const HalvingPlan* plan_;
    std::size_t count_;
    std::map<std::size_t, Reading> readings_;
    std::vector<std::pair<std::size_t, std::size_t>> waiting_;  ///< Ranges; the last comes next.
    bool none_was_tried_;
    bool all_was_repeated_;
    bool varies_otherwise_ = false;
    int trials_ = 0;
    std::vector<std::size_t> causes_;
};

}  // namespace

std::optional<std::vector<std::size_t>> find_causes(const HalvingPlan& plan) {
    return plan.weights.empty() ? std::vector<std::size_t>() : Halving(plan).run();
}

}  // namespace twinrun
