#include "core/logs/tables/record_builder.h"

#include "core/base/import_limits.h"
#include "core/base/text.h"
#include "core/logs/column_corrections.h"
#include "core/logs/console/labels.h"
#include "core/logs/console/number_tokens.h"
#include "core/logs/series_name.h"
#include "core/logs/steps/counters.h"

namespace twinrun {

RecordBuilder::FieldId RecordBuilder::field(std::string_view name) {
    const FieldId id = names_.number_of(name);
    if (id < fields_.size()) {
        return id;
    }
    builder.check_limit(id / 4, limits::log_series, "series");  // Some fields are not series.
    FieldInfo& info = fields_.emplace_back(FieldInfo{.name = std::string(trimmed(name))});
    const std::string key = join(words_of(name), "");
    if (is_counter_name(info.name)) {
        info.purpose = Purpose::counter;
    } else if (is_one_of(key, {"run", "runid", "runname"})) {
        info.purpose = Purpose::run;
    } else if (is_one_of(key, {"phase", "mode", "split", "stage"})) {
        info.purpose = Purpose::phase;
    } else if (is_one_of(key, {"tag", "key", "metric", "name"})) {
        info.purpose = Purpose::key;
    } else if (key == "value") {
        info.purpose = Purpose::value;
    }
    // Weights & Biases writes "RUN - loss", "RUN - loss__MIN" and "RUN - loss__MAX".
    const std::size_t dash = info.name.rfind(" - ");
    if (dash != std::string::npos && !names_phase(words_of(info.name.substr(0, dash))) &&
        !names_phase(words_of(info.name.substr(dash)))) {
        const std::string metric = lower_case(info.name.substr(dash + 3));
        const bool repeats =
            metric.ends_with("__min") || metric.ends_with("__max") || metric == "_step";
        info.purpose = repeats ? Purpose::duplicate : Purpose::number;
        info.run = info.name.substr(0, dash);
        info.name.erase(0, dash + 3);
    }
    return id;
}

void RecordBuilder::add_number(FieldId field, const PrintedNumber& number, bool ends_file) {
    FieldInfo& info = fields_[field];
    if (info.purpose == Purpose::run) {
        run_ = "run " + format_number(number.value);
    } else if (info.purpose != Purpose::duplicate) {
        if (!info.has_numbers && !info.run.empty() &&
            std::ranges::find(column_runs_, info.run) == column_runs_.end()) {
            column_runs_.push_back(info.run);
        }
        info.has_numbers = true;
        values_.push_back({field, number, ends_file});
    }
}

void RecordBuilder::add_text(FieldId field, std::string_view text) {
    const Purpose purpose = fields_[field].purpose;
    if (purpose == Purpose::run) {
        run_ = text;
    } else if (purpose == Purpose::phase) {
        phase_ = names_evaluation(words_of(text)) ? std::string(text) + "/" : "";
    } else if (purpose == Purpose::key) {
        key_ = text;
    } else if (purpose != Purpose::duplicate && skip_date_or_time(text, 0) == 0 &&
               (has_digit(text) || text.starts_with('#'))) {
        texts_.push_back(field);
    }
}

void RecordBuilder::end_record(LineNumber line) {
    for (const FieldId field : texts_) {
        fields_[field].texts.add(line);
    }
    if (column_runs_.size() > 2) {
        throw Error(builder.table.location(line) + ": a third run, " + printable(column_runs_[2]) +
                    ", has values here, so export only the two that are to be compared.");
    }
    if (!run_.empty()) {
        builder.mark_run(run_);
    }
    if (column_runs_.empty() && !values_.empty()) {
        add_row(line, "");
    }
    for (const std::string& run : column_runs_) {
        builder.mark_run(run);
        add_row(line, run);
    }
    drop_record();
}

void RecordBuilder::drop_record() {
    values_.clear();
    texts_.clear();
    run_.clear();
    phase_.clear();
    key_.clear();
}

void RecordBuilder::add_row(LineNumber line, std::string_view run) {
    builder.begin_row(line);
    for (const Value& value : values_) {
        const FieldInfo& info = fields_[value.field];
        if (info.run.empty() || info.run == run) {
            const std::string& name =
                info.purpose == Purpose::value && !key_.empty() ? key_ : info.name;
            const bool has_phase = info.purpose != Purpose::counter && !phase_.empty();
            builder.add(has_phase ? std::string_view(phase_ + name) : name, value.number,
                        value.ends_file);
        }
    }
}

LogTable RecordBuilder::finish() {
    std::vector<std::string> text_fields;
    for (const FieldInfo& info : fields_) {
        if (info.texts.count > 0 && info.has_numbers) {
            builder.table.not_understood.add(info.texts.first, info.texts.count);
        } else if (info.texts.count > 0 && text_fields.size() < 8) {
            text_fields.push_back(printable(info.name));
        }
    }
    if (!text_fields.empty()) {
        builder.table.notes.push_back("Texts and lists were not compared (" +
                                      join(text_fields, ", ") + ").");
    }
    if (!column_runs_.empty()) {
        builder.table.notes.emplace_back(
            "An export of a Weights & Biases chart may hold only a sample of the steps.");
    }
    separate_processes(builder.table);
    return std::move(builder.table);
}

}  // namespace twinrun
