#include "core/logs/console/console_row.h"

#include <utility>

#include "core/base/characters.h"
#include "core/logs/console/rank_prefix.h"
#include "core/logs/series_name.h"
#include "core/logs/steps/counters.h"

namespace twinrun {
namespace {

/// A label's meaning also depends on its number: "step 3" is a counter, but "step 0.25" is a value.
LabelKind kind_in_context(const LineField& field, const Label& label) {
    using enum LabelKind;
    const bool is_count =
        field.number.is_integer && field.unit.empty() && is_step_number(field.number.value);
    switch (label.kind) {
        case gpu:
            return is_count && field.position == 0 && field.in_brackets && !field.is_assigned &&
                           field.number.value < 16 && field.number.value >= 0
                       ? rank
                       : value;
        case step:
        case rank:
        case run:
        case epoch:
            if (field.position > 0) {
                return none;
            }
            return field.unit.empty() && (label.kind == epoch || is_count) ? label.kind : value;
        case ignored:  // "norm.h: 0.5" is a value, as line numbers are whole.
            return !field.number.is_integer && has_text(label.name, ".") ? value : label.kind;
        default:
            return label.kind;
    }
}

}  // namespace

/// Finds the epoch and the step in "Epoch: [2][10/391]", "[2, 2000] loss: 0.3" and "[10/391]".
void ConsoleRows::find_unnamed_counters(const std::vector<LineField>& fields) {
    for (std::size_t index = 0; index < fields.size(); ++index) {
        const LineField& field = fields[index];
        LabelKind& kind = meanings_[index].kind;
        if (!field.has_number || kind == LabelKind::epoch || kind == LabelKind::rank) {
            continue;
        }
        if (kind != LabelKind::none || !field.number.is_integer) {
            return;
        }
        const LineField next = index + 1 < fields.size() ? fields[index + 1] : LineField();
        const bool is_pair = field.position == 0 && next.position == 1 && next.number.is_integer;
        const bool leads_words = index + 2 < fields.size() && fields[index + 2].position == 0;
        if (is_pair && (next.total > 0 || (field.in_brackets && next.in_brackets && leads_words))) {
            kind = LabelKind::epoch;
            meanings_[index + 1].kind = LabelKind::step;
        } else if (field.total > 0) {
            kind = LabelKind::step;
        }
        return;
    }
}

const LineContent& ConsoleRows::interpret(const std::vector<LineField>& fields,
                                          std::string_view unit) {
    meanings_.clear();
    for (const LineField& field : fields) {
        const std::uint32_t number = label_numbers_.number_of(field.label);
        const Label& label = number < labels_.size()
                                 ? labels_[number]
                                 : labels_.emplace_back(interpret_label(field.label));
        meanings_.push_back({&label, kind_in_context(field, label)});
    }
    find_unnamed_counters(fields);
    LineContent& content = content_ = {.unit = unit};
    Section section = Section::training;
    for (std::size_t index = 0; index < fields.size(); ++index) {
        const LineField& field = fields[index];
        const auto [label, kind] = meanings_[index];
        content.has_words |= !field.label.empty();
        content.is_evaluation |= label->section == Section::evaluation && !content.has_value;
        section = label->section == Section::unchanged ? section : label->section;
        if (field.is_heading && !content.has_fraction && unit.empty()) {
            content.unit = label->unit;
        }
        if (!field.has_number || kind == LabelKind::ignored) {
            continue;
        }
        content.has_number = true;
        content.has_fraction |= !field.number.is_integer && !field.is_text;
        content.has_loss |=
            label->names_loss && section == Section::training && field.number.value != 0;
        content.has_value |= kind == LabelKind::value || kind == LabelKind::none;
        content.has_step |= kind == LabelKind::step;
        if (kind == LabelKind::epoch) {
            content.epoch = field.number.value;
        } else if (kind == LabelKind::run) {
            content.run = field.number.value;
        }
    }
    content.unit = content.has_counter() ? "" : content.unit;
    return content;
}

bool ConsoleRows::add(const std::vector<LineField>& fields, const Line& line,
                      const std::string& rank) {
    is_evaluation_ = false;
    unlabelled_ = 0;
    skipped_text_ = false;
    bool has_room = true;
    bool has_values = false;
    const auto switch_rank = [&](std::int64_t inner) {
        if (std::exchange(has_values, false)) {
            builder_->begin_row(line.number);
        }
        builder_->set_rank(nested_rank(rank, inner));
    };
    for (std::size_t index = 0; index < fields.size(); ++index) {
        const LineField& field = fields[index];
        const auto [label, kind] = meanings_[index];
        if (label->section != Section::unchanged) {
            is_evaluation_ = label->section == Section::evaluation;
        }
        // "[GPU1]" names a process, but "gpu1: 45" is a measurement.
        if (const auto own = label->rank;
            own && (!field.has_number || label->name.starts_with("rank"))) {
            switch_rank(*own);
        }
        skipped_text_ |=
            field.skipped_text || (!field.has_number && label->has_digit && !label->rank);
        if (!field.has_number || kind == LabelKind::ignored || kind == LabelKind::run) {
            continue;
        }
        if (kind == LabelKind::epoch) {
            builder_->add("epoch", field.number);
        } else if (kind == LabelKind::step) {
            add_step(field, *label);
        } else if (kind == LabelKind::rank && index < 3) {
            switch_rank(static_cast<std::int64_t>(field.number.value));
        } else {
            has_values = true;
            has_room &= add_value(field, meanings_[index], line);
        }
    }
    if (skipped_text_ && content_.has_fraction) {
        skipped_texts.add(line.number);
    }
    return has_room;
}

void ConsoleRows::add_step(const LineField& field, const Label& label) {
    double& length = builder_->table.epoch_length;
    if (!is_evaluation_) {
        last_step_ = field.number.value;
        length = field.total > 0 ? field.total : length;
    } else if (field.number.value < last_step_ ||
               (field.total > 0 && length > 0 && field.total != length)) {
        return;  // This counts the batches of an evaluation, not training steps.
    }
    const bool is_named = label.kind == LabelKind::step && field.position == 0;
    builder_->add(is_named ? std::string_view(label.counter_name) : "iteration", field.number);
}

void ConsoleRows::build_name(const LineField& field, const Meaning& meaning) {
    const Label& label = *meaning.label;
    const bool is_named =
        meaning.kind != LabelKind::none || (label.kind == LabelKind::none && !field.label.empty());
    name_.clear();
    if (is_evaluation_ && !(is_named && label.names_section)) {
        name_ += "val/";
    }
    if (!field.unit.empty()) {
        // A time after a loss, as in "loss 0.3 (0.2 s)", must not be named "loss#2".
        name_ += is_named && field.position == 0 ? label.name + " (" : "(";
        name_.append(field.unit).append(")");
    } else if (is_named) {
        name_.append(label.name).append(content_.unit);
        if (field.position > 0) {
            name_ += "#" + std::to_string(field.position + 1);
        }
    } else if (field.in_brackets && !field.number.is_integer && content_.has_words &&
               &meaning == meanings_.data()) {
        name_ += "timestamp";
    } else {
        name_.append("column ").append(std::to_string(++unlabelled_)).append(content_.unit);
    }
}

/// Returns false if there are too many series.
bool ConsoleRows::add_value(const LineField& field, const Meaning& meaning, const Line& line) {
    build_name(field, meaning);
    if (!builder_->has_room_for(name_)) {
        return false;
    }
    if (!field.is_text) {
        Column& column =
            builder_->add(name_, field.number, field.ends_line && line.is_unterminated);
        column.may_be_prose = !field.is_assigned && content_.has_words;
    }
    if (!field.is_text && field.total <= 0) {
        return true;
    }
    // A file on a line without values is an output, and an unnamed "50/105" only shows progress.
    const bool is_file = field.is_text && has_text(field.spelling, ".");
    name_ += field.is_text ? text_suffix : "#total";
    if ((is_file && !content_.has_fraction) || field.position > 0 ||
        meaning.kind != LabelKind::value || !builder_->has_room_for(name_)) {
        skipped_text_ = true;
    } else {
        builder_->add(name_, field.is_text ? field.number : PrintedNumber::exact(field.total));
    }
    return true;
}

}  // namespace twinrun
