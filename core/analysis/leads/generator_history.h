#pragma once

#include "core/analysis/align/op_diff.h"
#include "core/analysis/events/event_history.h"

namespace twinrun {

/// Knows how each random generator was seeded and drawn from, and so why its two copies differ.
/// A generator is "apart" when run A's copy and run B's are in different states.
class GeneratorHistory {
public:
    /// Takes a seeding, a draw, or the launch of a process.
    void add(std::size_t run, const Event& event);

    /// Takes an op that drew from one of PyTorch's generators.
    void add(std::size_t run, const OpRecord& op);

    /// Takes an op that only one run has. If it is a draw, the program may read its numbers out.
    void add_lone_op(std::size_t run, const OpRecord& op);

    /// From now on, a generator that is apart before it has ever agreed was not restored.
    void resume() { is_resumed_ = true; }
    void compare(const OpPair& draws);
    void end_step();

    /// For a pair of ops that drew in different states.
    [[nodiscard]] Evidence why_apart(const OpPair& draws) const;

    /// For each generator whose draws are no ops, and whose last draws were made in different
    /// states. The most recent comes first.
    [[nodiscard]] std::vector<Evidence> all_apart(Rank rank) const;

    /// Whether the last batch's worker drew from a generator that its loader seeds differently.
    [[nodiscard]] bool is_apart_in_a_worker(Rank rank) const;

    [[nodiscard]] std::vector<Evidence> lost() const;

    /// The first few seeds that run A has set.
    [[nodiscard]] const std::vector<Seed>& seeds() const { return seeds_; }

private:
    struct Key {
        Rank rank;
        std::string subject;
        GeneratorId id;

        [[nodiscard]] GeneratorOwner owner() const { return owner_of_generator(subject); }
        auto operator<=>(const Key&) const = default;
    };

    struct Stream {
        std::optional<Event> seeding;
        // Since it was seeded.
        std::int64_t draws = 0;
        Event first_draw;
        std::vector<Site> drawing_lines;
        // These outlast a seeding.
        Event last_draw;
        std::uint64_t serial = 0;
        std::int64_t seedings = 0;
    };

    static Key key_of(const OpRecord& op) { return {op.rank, "", op.generator_id}; }
    void add_seeds(const Event& event);
    void add_draw(Stream& stream, const Event& draw);
    [[nodiscard]] const Stream& stream_of(std::size_t run, const Key& key) const;
    [[nodiscard]] const Event* seeding_of(std::size_t run, const Key& key) const;
    [[nodiscard]] bool is_apart(const Key& key) const;
    [[nodiscard]] Evidence why_apart(const std::array<Key, 2>& keys) const;
    [[nodiscard]] Evidence lost_generator(const std::array<Key, 2>& keys) const;

    std::array<std::map<Key, Stream>, 2> streams_;
    std::vector<Seed> seeds_;
    std::uint64_t next_serial_ = 1;
    std::uint64_t first_serial_of_step_ = 1;
    std::optional<std::uint64_t> first_serial_of_step_1_;
    std::optional<OpRecord> last_lone_draw_;
    std::map<Rank, Evidence> lone_draws_read_out_;
    bool is_resumed_ = false;
    /// By run A's keys: the generators that have been compared since the resume, with a lead for
    /// each that was apart.
    std::map<Key, std::optional<Evidence>> since_resume_;
};

}  // namespace twinrun
