#pragma once

#include <functional>
#include <map>
#include <tuple>
#include <vector>

#include "core/analysis/report.h"
#include "core/trace/step_comparison.h"

namespace twinrun {

/// One occurrence of an origin, whose difference has not yet been seen to reach the model.
struct Suspect {
    std::size_t origin;
    StepIndex step;
    std::uint64_t serial;  ///< Rises with each suspect, and so orders them in time.

    [[nodiscard]] SuspectId id() const { return static_cast<SuspectId>(origin + 1); }
};

using Suspects = std::vector<Suspect>;

/// The draws from two generators that have parted. They are one origin: the first that matters.
enum class Family : std::uint32_t {};

/// Keeps each distinct origin once, and whether it led to the divergence.
class OriginLedger {
public:
    using Revision = std::function<void(Origin&)>;

    /// `complete` is called if the origin is new.
    Suspect suspect(Origin origin, StepIndex step, const Revision& complete, Family family = {});

    /// Changes the origins of those suspects that are not yet convicted.
    void revise(const Suspects& suspects, const Revision& revision);

    [[nodiscard]] bool has_convicted(Family family) const;
    [[nodiscard]] const Origin& origin_of(const Suspect& suspect) const {
        return entries_[suspect.origin].origin;
    }

    void convict(const Suspects& suspects);
    void convict_everything();

    /// For runs that were ended early, and may yet have used a draw unless it was overwritten.
    void convict_surviving_draws();
    void note_overwritten(const Suspects& suspects);

    /// For differences that the program has read out. They are not harmless, convicted or not.
    void note_read_out(const Suspects& suspects);

    /// Keeps each origin's earliest occurrence, and drops those that are already convicted.
    void merge(Suspects& into, const Suspects& from) const;

    [[nodiscard]] std::vector<Origin> convicted() const { return list(Standing::convicted); }
    [[nodiscard]] std::vector<Origin> read_out() const { return list(Standing::read_out); }
    [[nodiscard]] std::vector<Origin> harmless() const { return list(Standing::harmless); }
    [[nodiscard]] std::vector<SuspectId> harmless_ids() const;

private:
    enum class Standing : std::uint8_t { harmless, read_out, convicted };

    struct Entry {
        Origin origin;
        std::uint64_t serial;
        Standing standing = Standing::harmless;
        Family family{};
        bool was_overwritten = false;
    };

    [[nodiscard]] bool is_settled(const Suspect& suspect) const;
    [[nodiscard]] std::vector<Origin> list(Standing standing) const;

    std::vector<Entry> entries_;
    std::map<std::tuple<Cause, std::optional<Phase>, Rank, std::string, std::string, std::string>,
             std::size_t>
        index_;
    std::uint64_t next_serial_ = 0;
};

}  // namespace twinrun
