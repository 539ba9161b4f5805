#include <simdjson.h>

#include "core/base/characters.h"
#include "core/base/error.h"
#include "core/logs/log_formats.h"
#include "core/logs/tables/cell_number.h"
#include "core/logs/tables/record_builder.h"
#include "core/logs/text/lines.h"

namespace twinrun {
namespace {

// The on-demand interface gives each number as it is spelled, which tells its precision.
namespace json = simdjson::ondemand;

constexpr int deepest_nesting = 8;

char first_character(json::value value) {
    return character_at(value.raw_json_token(), 0);
}

class JsonReader {
public:
    /// simdjson reads past the end of its input, so its padding must follow the text in memory.
    JsonReader(std::string_view text, std::string file, LogFormat format)
        : text_(text), records_(std::move(file), format) {}

    LogTable read_lines() {
        Lines lines(text_);
        while (const auto line = lines.next()) {
            const std::string_view content = trimmed(line->text);
            if (read_line(content)) {
                records_.end_record(line->number);
                continue;
            }
            records_.drop_record();
            records_.builder.mark_break();
            if (line->is_unterminated && content.starts_with('{')) {
                table().notes.push_back("The last record, on line " + std::to_string(line->number) +
                                        ", is cut off and was skipped.");
            } else if (has_digit(content)) {
                table().not_understood.add(line->number);
            }
        }
        return records_.finish();
    }

    LogTable read_documents() {
        for (std::string_view rest = text_.substr(first_json_value(text_)); !rest.empty();
             rest.remove_prefix(first_json_value(rest))) {
            const std::size_t length = json_value_length(rest);
            count_lines_to(rest);
            if (length == 0) {
                throw Error(table().location(line_) +
                            ": the JSON value that starts here is cut off, so copy it again.");
            }
            try {
                read_document(rest.substr(0, length));
            } catch (const simdjson::simdjson_error&) {
                throw Error(table().location(line_) +
                            ": the JSON is not valid here or just below, so check its commas, "
                            "quotes and brackets.");
            }
            end_series();
            rest.remove_prefix(length);
        }
        return records_.finish();
    }

private:
    json::document parse(std::string_view part) {
        return parser_.iterate(part, part.size() + simdjson::SIMDJSON_PADDING);
    }

    bool read_line(std::string_view content) {
        if (!content.starts_with('{') || !content.ends_with('}')) {
            return false;
        }
        try {
            json::document document = parse(content);
            read_fields(document.get_object(), 0);
            // A record that was cut off may run into the next one, or two may share a line.
            return document.current_location().error() == simdjson::OUT_OF_BOUNDS;
        } catch (const simdjson::simdjson_error&) {
            return false;
        }
    }

    void read_document(std::string_view part) {
        json::document document = parse(part);
        if (part.starts_with('[')) {
            read_list(document.get_array(), "value");
            return;
        }
        const bool is_trainer_state = has_text(part, "\"log_history\"");
        table().format = is_trainer_state ? LogFormat::trainer_state : table().format;
        bool has_lists = false;
        for (json::field field : document.get_object()) {
            const std::string name(field.unescaped_key().value());
            count_lines_to(field.value().raw_json_token());
            if (first_character(field.value()) == '[' &&
                (!is_trainer_state || name == "log_history")) {
                read_list(field.value().get_array(), name);
                has_lists = true;
            }
        }
        if (!has_lists && !is_trainer_state) {
            document.rewind();
            read_fields(document.get_object(), 0);
            records_.end_record(line_);
        }
    }

    void read_list(json::array list, const std::string& name) {
        std::vector<std::optional<PrintedNumber>> numbers;
        for (json::value element : list) {
            count_lines_to(element.raw_json_token());
            const char first = first_character(element);
            if (first == '{') {
                read_fields(element.get_object(), 0);
            } else if (first == '[') {
                read_cells(element.get_array());
            } else {
                numbers.push_back(as_number(trimmed(element.raw_json_token())));
                continue;
            }
            records_.end_record(line_);
        }
        if (!numbers.empty()) {
            series_.emplace_back(records_.field(name), std::move(numbers));
        }
    }

    /// Adds the lists of numbers that were read, as if each were a column of one table.
    void end_series() {
        for (std::size_t index = 0; !series_.empty(); ++index) {
            for (const auto& [field, numbers] : series_) {
                if (const auto& number = numbers[index]) {
                    records_.add_number(field, *number);
                }
            }
            records_.end_record(line_);
            std::erase_if(series_, [&](auto& entry) { return entry.second.size() == index + 1; });
        }
    }

    /// Reads a row that is a list. In TensorBoard's JSON download, it is [time, step, value].
    void read_cells(json::array cells) {
        constexpr std::array<std::string_view, 3> download{"wall time", "step", "value"};
        bool starts_with_time = false;
        std::size_t index = 0;
        for (json::value cell : cells) {
            const auto number = as_number(trimmed(cell.raw_json_token()));
            starts_with_time |= index == 0 && number && number->value > 1e9;
            name_ = starts_with_time && index < download.size()
                        ? std::string(download.at(index))
                        : "column " + std::to_string(index + 1);
            read_scalar(cell);
            ++index;
        }
    }

    // NOLINTNEXTLINE(misc-no-recursion): no deeper than `deepest_nesting`.
    void read_fields(json::object object, int depth) {
        const std::size_t prefix = depth == 0 ? 0 : name_.size();
        for (json::field field : object) {
            name_.resize(prefix);
            name_ += field.unescaped_key().value();
            if (first_character(field.value()) == '{' && depth < deepest_nesting) {
                name_ += '/';
                read_fields(field.value().get_object(), depth + 1);
            } else {
                read_scalar(field.value());
            }
        }
    }

    void read_scalar(json::value value) {
        const RecordBuilder::FieldId field = records_.field(name_);
        std::string_view text = trimmed(value.raw_json_token());
        if (text.starts_with('"')) {
            text = trimmed(value.get_string().value());
        } else if (text.starts_with('[') || text.starts_with('{')) {
            records_.add_unread(field);
            return;
        }
        if (const auto number = parse_cell(text, DecimalMark::point)) {
            records_.add_number(field, *number);
        } else if (text != "null") {
            records_.add_text(field, text);
        }
    }

    /// Advances `line_` to the line on which this part of the text starts.
    void count_lines_to(std::string_view part) {
        const auto offset = static_cast<std::size_t>(part.data() - text_.data());
        if (offset > counted_ && offset <= text_.size()) {
            line_ += static_cast<LineNumber>(
                std::ranges::count(text_.substr(counted_, offset - counted_), '\n'));
            counted_ = offset;
        }
    }

    LogTable& table() { return records_.builder.table; }

    std::string_view text_;
    RecordBuilder records_;
    json::parser parser_;
    std::string name_;
    std::vector<std::pair<RecordBuilder::FieldId, std::vector<std::optional<PrintedNumber>>>>
        series_;
    std::size_t counted_ = 0;
    LineNumber line_ = 1;
};

}  // namespace

LogTable read_json(std::string text, JsonLayout layout, const std::string& file) {
    text.append(simdjson::SIMDJSON_PADDING, ' ');
    const std::string_view content(text.data(), text.size() - simdjson::SIMDJSON_PADDING);
    return layout == JsonLayout::lines
               ? JsonReader(content, file, LogFormat::json_lines).read_lines()
               : JsonReader(content, file, LogFormat::json).read_documents();
}

}  // namespace twinrun
