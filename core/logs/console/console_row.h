#pragma once

#include <deque>

#include "core/logs/console/labels.h"
#include "core/logs/console/line_scanner.h"
#include "core/logs/text/lines.h"

namespace twinrun {

struct LineContent {
    bool has_number = false;
    bool has_fraction = false;
    bool has_words = false;
    bool has_value = false;  ///< Has a number that is not a step or an epoch.
    bool has_loss = false;   ///< Has a training loss other than 0.
    bool has_step = false;
    bool is_evaluation = false;
    std::optional<double> epoch;
    std::optional<double> run;
    /// The unit of a heading such as "time (ms)", which all values on the line share.
    std::string_view unit;

    [[nodiscard]] bool has_counter() const { return has_step || epoch; }
};

/// Names the fields of console lines and adds them to a table.
class ConsoleRows {
public:
    explicit ConsoleRows(TableBuilder& builder) : builder_(&builder) {}

    /// Works out what each field is. `unit` is that of a heading above the line, if there is one.
    const LineContent& interpret(const std::vector<LineField>& fields, std::string_view unit = {});

    /// Adds the fields that were interpreted last to the current row. `rank` is the one from the
    /// line's prefix. Returns false if the limit on series kept a field out.
    bool add(const std::vector<LineField>& fields, const Line& line, const std::string& rank);

    SkippedLines skipped_texts;  ///< Lines with values on which a text or denominator was skipped.

private:
    struct Meaning {
        const Label* label;
        LabelKind kind;
    };

    void find_unnamed_counters(const std::vector<LineField>& fields);
    void add_step(const LineField& field, const Label& label);
    bool add_value(const LineField& field, const Meaning& meaning, const Line& line);
    void build_name(const LineField& field, const Meaning& meaning);

    TableBuilder* builder_;
    NameIndex label_numbers_;
    std::deque<Label> labels_;
    std::vector<Meaning> meanings_;
    std::string name_;
    double last_step_ = 0;

    // The state of the line that is being added.
    LineContent content_;
    bool is_evaluation_ = false;
    bool skipped_text_ = false;
    int unlabelled_ = 0;
};

}  // namespace twinrun
