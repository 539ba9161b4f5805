#pragma once

// What the trials that graft run A's tensors into run B have found. python/twinrun/versions has the
// method, and writes a `GraftTrial` at the end of each trial.

#include "core/analysis/finding.h"
#include "core/trace/floors.h"
#include "core/trace/stored_source.h"

namespace twinrun {

struct Token {
    TWINRUN_RECORD(Token);
    TWINRUN_FIELD(std::int64_t, id) = 0;
    TWINRUN_FIELD(std::string, text);  ///< If the program had a tokenizer.
};

/// How far apart the runs are at each token of one sequence, after each layer, without grafts.
struct TokenMap {
    TWINRUN_RECORD(TokenMap);
    TWINRUN_FIELD(std::int64_t, first_position) = 0;
    TWINRUN_FIELD(std::vector<Token>, tokens);
    TWINRUN_FIELD(std::vector<std::string>, layers);
    TWINRUN_FIELD(std::vector<double>, distances);         ///< Relative, one layer after another.
    TWINRUN_FIELD(std::optional<std::int64_t>, parts_at);  ///< A position in the sequence.
    TWINRUN_FIELD(std::string, parts_in);                  ///< One of the layers.

    /// Empty if the runs do not both compute that layer for that token.
    [[nodiscard]] std::optional<double> distance(std::size_t layer, std::size_t token) const {
        const std::size_t at = layer * tokens.size() + token;
        return at < distances.size() && distances[at] >= 0 ? std::optional(distances[at])
                                                           : std::nullopt;
    }

    /// Which of the tokens is at `parts_at`.
    [[nodiscard]] std::optional<std::size_t> parting_token() const {
        const auto at = static_cast<std::size_t>(parts_at.value_or(0)) -
                        static_cast<std::size_t>(first_position);
        return parts_at && at < tokens.size() ? std::optional(at) : std::nullopt;
    }
};

/// After equal tokens, the runs go on with different ones.
struct Parting {
    TWINRUN_RECORD(Parting);
    TWINRUN_FIELD(std::int64_t, position) = 0;
    TWINRUN_FIELD(Token, a);
    TWINRUN_FIELD(Token, b);
    TWINRUN_FIELD(bool, were_chosen) = false;  ///< From the model's scores, and not read as data.
    TWINRUN_FIELD(Finding, finding);
};

/// What a layer adds when it is given run A's inputs.
struct OwnError {
    TWINRUN_RECORD(OwnError);
    TWINRUN_FIELD(StepIndex, step) = 0;
    TWINRUN_FIELD(std::string, layer);
    TWINRUN_FIELD(Role, role) = Role::output;
    TWINRUN_FIELD(double, distance) = 0;
    TWINRUN_FIELD(double, floor) = 0;
};

/// A position is a token or, in a model that takes none, a sample.
struct Positions {
    TWINRUN_RECORD(Positions);
    TWINRUN_FIELD(bool, are_tokens) = false;
    TWINRUN_FIELD(std::int64_t, of_a) = 0;
    TWINRUN_FIELD(std::int64_t, of_b) = 0;
    TWINRUN_FIELD(std::int64_t, paired_of_a) = 0;
    TWINRUN_FIELD(std::int64_t, paired_of_b) = 0;
};

/// How far apart the results are without grafts, and with only the culprits grafted.
struct Proof {
    TWINRUN_RECORD(Proof);
    TWINRUN_FIELD(double, gap_before) = 0;
    TWINRUN_FIELD(double, gap_after) = 0;
};

struct GraftTrial {
    TWINRUN_RECORD(GraftTrial);
    TWINRUN_FIELD(bool, is_whole) = false;   ///< Neither run went on after its budget was spent.
    TWINRUN_FIELD(bool, are_alike) = false;  ///< Both call the model with the same batches.
    TWINRUN_FIELD(bool, are_padded_alike) = false;
    TWINRUN_FIELD(Positions, positions);
    TWINRUN_FIELD(std::int64_t, tensors_compared) = 0;
    TWINRUN_FIELD(std::int64_t, read_outs_compared) = 0;
    TWINRUN_FIELD(bool, has_compared_a_result) = false;
    TWINRUN_FIELD(std::int64_t, layers_without_power) = 0;
    TWINRUN_FIELD(double, resolution) = 0;
    /// The runs' outputs may differ for a reason that no layer has shown.
    TWINRUN_FIELD(bool, has_loose_ends) = false;
    TWINRUN_FIELD(bool, has_a_jump) = false;  ///< A tensor is much further off than all before it.
    TWINRUN_FIELD(std::optional<Parting>, parting);

    // Only from the trial without grafts.
    TWINRUN_FIELD(std::optional<TokenMap>, map);
    TWINRUN_FIELD(std::vector<std::string>, other_forms);

    // From the trial that grafts every layer. One that looks at a later step has a finding too.
    TWINRUN_FIELD(std::vector<OwnError>, layers);
    TWINRUN_FIELD(std::vector<Finding>, findings);  ///< For the first few culprits.
    TWINRUN_FIELD(std::vector<std::string>, culprits);
    TWINRUN_FIELD(bool, can_prove) = false;
    TWINRUN_FIELD(StoredSource, source_a);
    TWINRUN_FIELD(StoredSource, source_b);

    TWINRUN_FIELD(Proof, proof);  ///< Only from the last trial.

    /// Whether enough was paired to pass a program that does not train.
    [[nodiscard]] bool covers_the_runs() const;

    /// A layer that adds more than rounding or, without one, where the tokens part.
    [[nodiscard]] std::optional<Finding> first_finding() const;

    /// For a trial that has only looked at a later step: replaces the controls' finding, if it has
    /// one at that place that says what differs.
    void sharpen(Finding& beyond) const;

    /// For the last trial: whether its grafts have left nothing but rounding.
    [[nodiscard]] bool has_closed_the_gap() const {
        constexpr double of_float32 = 0x1p-22;
        return !has_a_jump && !parting &&
               floors_allowed * std::max(proof.gap_after, of_float32) < proof.gap_before;
    }

    [[nodiscard]] Floors floors() const;
};

/// What the report keeps of those trials.
struct Grafts {
    TWINRUN_RECORD(Grafts);
    TWINRUN_FIELD(Positions, positions);
    TWINRUN_FIELD(bool, is_whole) = true;
    TWINRUN_FIELD(std::int64_t, layers_judged) = 0;
    TWINRUN_FIELD(std::int64_t, layers_that_differ) = 0;  ///< In any bit, on equal inputs.
    /// All modules that add more than rounding, and the findings for some after the first.
    TWINRUN_FIELD(std::vector<std::string>, culprits);
    TWINRUN_FIELD(std::vector<Finding>, further_findings);
    /// These layers are far apart, and all that is computed from them agrees.
    TWINRUN_FIELD(std::vector<std::string>, other_forms);
    TWINRUN_FIELD(std::optional<Proof>, proof);
    TWINRUN_FIELD(std::optional<Parting>, parting);
    TWINRUN_FIELD(std::optional<TokenMap>, token_map);
    TWINRUN_FIELD(StoredSource, source_a);
    TWINRUN_FIELD(StoredSource, source_b);

    /// From the trial without grafts.
    static Grafts of(const GraftTrial& observed);

    /// Takes what the trial that grafts every layer has found.
    void add(const GraftTrial& grafted);
};

}  // namespace twinrun
