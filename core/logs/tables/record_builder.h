#pragma once

#include "core/logs/log_table.h"

namespace twinrun {

/// Turns CSV rows and JSON objects into table rows. Some fields are not values but describe the
/// record: the run or the phase that it belongs to, or the name of its one value.
class RecordBuilder {
public:
    RecordBuilder(std::string file, LogFormat format) : builder(std::move(file), format) {}

    using FieldId = std::uint32_t;

    FieldId field(std::string_view name);

    void add_number(FieldId field, const PrintedNumber& number, bool ends_file = false);
    void add_text(FieldId field, std::string_view text);
    void add_unread(FieldId field) { texts_.push_back(field); }

    void end_record(LineNumber line);
    void drop_record();

    LogTable finish();

    TableBuilder builder;

private:
    enum class Purpose : std::uint8_t { number, counter, run, phase, key, value, duplicate };

    struct FieldInfo {
        std::string name;
        std::string run;  ///< In a Weights & Biases export, each column is of one run.
        Purpose purpose = Purpose::number;
        bool has_numbers = false;
        SkippedLines texts;  ///< Lines on which the field has digits but is not a number.
    };

    struct Value {
        FieldId field;
        PrintedNumber number;
        bool ends_file;
    };

    void add_row(LineNumber line, std::string_view run);

    NameIndex names_;
    std::vector<FieldInfo> fields_;
    std::vector<std::string> column_runs_;

    // The state of the record that is being read.
    std::vector<Value> values_;
    std::vector<FieldId> texts_;
    std::string run_;
    std::string phase_;
    std::string key_;
};

}  // namespace twinrun
