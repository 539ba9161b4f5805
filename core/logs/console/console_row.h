#pragma once

#include <deque>

#include "core/logs/console/labels.h"
#include "core/logs/console/line_scanner.h"
#include "core/logs/text/lines.h"

namespace twinrun {

/// Names the fields of console lines and adds them to a table.
class ConsoleRows {
public:
    explicit ConsoleRows(TableBuilder& builder) : builder_(&builder) {}

    struct Content {
        bool has_number = false;
        bool has_fraction = false;
        bool has_words = false;
        bool has_value = false;  ///< Has a number that is not a step or an epoch.
        bool has_loss = false;   ///< Has a number that is named like the training loss.
        bool has_step = false;
        bool may_be_heading = false;
        bool is_evaluation = false;
        std::optional<double> epoch;
        std::optional<double> run;
    };

    /// Works out what each field is. Pass the same fields to `add` afterwards.
    Content interpret(const std::vector<LineField>& fields);

    /// Adds the fields to the current row. Returns false if the limit on series kept one out.
    bool add(const std::vector<LineField>& fields, const Line& line);

    /// The lines with values on which some text or denominator was skipped.
    [[nodiscard]] const SkippedLines& skipped_texts() const { return skipped_texts_; }

private:
    struct Meaning {
        Label* label;
        LabelKind kind;
    };

    Label& label_of(std::string_view text);
    void find_unnamed_counters(const std::vector<LineField>& fields);
    void add_step(const LineField& field, Label& label);
    bool add_value(const LineField& field, const Meaning& meaning, const Line& line);
    bool add_text_or_total(const LineField& field, const Meaning& meaning);
    void build_name(const LineField& field, const Meaning& meaning);

    TableBuilder* builder_;
    NameIndex label_numbers_;
    std::deque<Label> labels_;
    std::vector<Meaning> meanings_;
    std::string name_;
    double last_step_ = 0;
    SkippedLines skipped_texts_;

    // The state of the line that is being added.
    bool is_evaluation_ = false;
    bool has_words_ = false;
    bool has_fraction_ = false;
    bool skipped_text_ = false;
    std::int64_t rank_ = 0;
    int unlabelled_ = 0;
};

}  // namespace twinrun
