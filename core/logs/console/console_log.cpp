#include <map>

#include "core/base/text.h"
#include "core/logs/column_corrections.h"
#include "core/logs/console/console_row.h"
#include "core/logs/console/line_shapes.h"
#include "core/logs/console/listings.h"
#include "core/logs/console/number_tokens.h"
#include "core/logs/console/progress_bar.h"
#include "core/logs/console/rank_prefix.h"
#include "core/logs/log_formats.h"
#include "core/logs/steps/counters.h"

namespace twinrun {
namespace {

/// A longer line is a dump of data, whose fields would take many times its size.
constexpr std::size_t longest_line = 1'000'000;

/// What the earlier lines of one process mean for its next line.
struct ProcessState {
    BarSteps bar_steps;
    double epoch = 0;
    Listings listings;
    /// The unit of a heading such as "time across ranks (ms):", for the lines indented below it.
    std::string_view block_unit;
    std::size_t block_indent = 0;
};

class ConsoleReader {
public:
    ConsoleReader(const std::string& file, bool has_task_labels, bool reads_bars)
        : builder_(file, LogFormat::console),
          has_task_labels_(has_task_labels),
          reads_bars_(reads_bars) {}

    void read(std::string_view text) {
        Lines lines(text);
        while (auto line = lines.next()) {
            if (line->text.size() > longest_line) {
                builder_.table.not_understood.add(line->number);
                continue;
            }
            take_rank(*line);
            line->text.remove_prefix(skip_glog_prefix(line->text));
            const auto bar = find_progress_bar(line->text);
            if (bar) {
                read_bar(*bar, *line);
                line->text = bar->printed_after;
            }
            if (!bar || !line->text.empty()) {
                read_line(*line);
            }
        }
    }

    [[nodiscard]] bool found_task_labels() const { return tasks_.shows_tasks(); }

    /// Progress bars are drawn on a timer, so their counts do not match lines printed meanwhile.
    /// Those lines are the better record, unless only the bars have the loss.
    [[nodiscard]] bool should_ignore_bars() const {
        return !bar_rows_.empty() &&
               (bars_have_loss_ ? losses_beside_bars_ : lines_beside_bars_) > 1;
    }

    LogTable finish() {
        std::vector<std::string>& notes = builder_.table.notes;
        if (ignored_bar_values_) {
            notes.emplace_back(
                "The values in progress bars were not compared, only the lines printed beside "
                "them.");
        }
        listed_.note("Source code and the tables of nvidia-smi", notes);
        rows_.skipped_texts.note("Texts and denominators beside the values", notes);
        separate_processes(builder_.table);
        separate_bar_values(builder_.table, bar_rows_);
        return std::move(builder_.table);
    }

private:
    /// A bar that is drawn again on the same line has no new prefix, and keeps its rank.
    void take_rank(Line& line) {
        std::string rank;
        if (const auto task = has_task_labels_ ? take_task_label(line.text) : std::nullopt) {
            rank = std::to_string(*task);
        }
        while (const auto inner = take_role_label(line.text)) {
            rank = nested_rank(rank, *inner);
        }
        if ((std::exchange(line_number_, line.number) != line.number || !rank.empty()) &&
            rank != rank_) {
            process_ = &processes_[rank];
            rank_ = std::move(rank);
        }
    }

    void begin_row(const Line& line) {
        builder_.begin_row(line.number);
        if (!rank_.empty()) {
            builder_.set_rank(rank_);
        }
    }

    void read_bar(const ProgressBar& bar, Line line) {
        fields_.clear();
        bool is_understood = LineScanner::scan(bar.description, fields_);
        is_understood &= LineScanner::scan(bar.values, fields_);
        const LineContent& content = rows_.interpret(fields_);
        if (!reads_bars_) {
            ignored_bar_values_ |= content.has_value;
            return;
        }
        note_epoch(content);
        // A bar of epochs or of an evaluation must not advance the training steps.
        const bool moves_steps =
            !content.is_evaluation &&
            (content.has_fraction || !bar.values.empty() || bar.total == bar_total_);
        const StepIndex step = moves_steps ? process_->bar_steps.step_of(bar) : 0;
        if (!content.has_fraction && (bar.values.empty() || !content.has_value)) {
            return;
        }
        bar_rows_.push_back(static_cast<Row>(builder_.table.lines.size()));
        bars_have_loss_ |= content.has_loss;
        begin_row(line);
        if (moves_steps) {
            bar_total_ = bar.total;
            builder_.add(reader_step_name, PrintedNumber::exact(step));
        }
        line.is_unterminated = line.is_unterminated && !bar.count_may_lag;
        finish_line(line, rows_.add(fields_, line, rank_) && is_understood);
    }

    const LineContent& interpret_in_block(std::string_view line) {
        const std::size_t indent = skip_spaces(line, skip_date_or_time(line, 0));
        const bool is_in_block = indent >= process_->block_indent;
        const auto& content = rows_.interpret(fields_, is_in_block ? process_->block_unit : "");
        if (!is_in_block || content.unit != process_->block_unit) {
            process_->block_unit = trimmed(line).ends_with(':') ? content.unit : "";
            process_->block_indent = indent + 2;  // Megatron indents its step lines by one space.
        }
        return content;
    }

    void read_line(const Line& line) {
        bool is_understood = shapes_.scan(line.text, fields_);
        const LineContent& content = interpret_in_block(line.text);
        if (process_->listings.contain(line.text, content)) {
            listed_.add(line.number);
            builder_.mark_break();
            return;
        }
        tasks_.add_line(line.text, content.has_counter());
        if (const std::string run = content.has_fraction ? "" : run_heading(line.text);
            !run.empty()) {
            builder_.mark_run(run);
            builder_.mark_break();
            process_->bar_steps = {};
            return;
        }
        if (content.run) {
            builder_.mark_run("run " + format_number(*content.run));
        }
        note_epoch(content);
        if (content.has_fraction && (content.has_step || process_->bar_steps.is_under_way())) {
            ++lines_beside_bars_;
            losses_beside_bars_ += content.has_loss ? 1 : 0;
        }
        if (!content.has_number) {
            builder_.mark_break();
            possible_headings_ = content.has_words ? line.text : possible_headings_;
        } else if (content.has_counter() || !read_value_list(line)) {
            begin_row(line);
            if (!content.has_words && read_under_headings(line)) {
                return;
            }
            is_understood &= rows_.add(fields_, line, rank_);
        }
        finish_line(line, is_understood);
    }

    /// A line that is one long list of fractions, as from `print(losses)`, has a step for each.
    bool read_value_list(const Line& line) {
        constexpr std::size_t shortest_list = 10;
        if (fields_.size() < shortest_list || has_text(line.text, "tensor([")) {
            return false;
        }
        const auto first = std::ranges::find_if(
            fields_, [](const LineField& field) { return field.has_number && field.in_brackets; });
        const std::span list(first, fields_.end());
        const bool is_value_list =
            list.size() >= shortest_list && std::ranges::all_of(list, [&](const LineField& field) {
                return field.has_number && field.in_brackets && !field.number.is_integer &&
                       field.label == first->label;
            });
        const auto is_value = [](const LineField& field) {
            return field.has_number && lower_case(std::string(field.label)) != "run";
        };
        if (!is_value_list || std::any_of(fields_.begin(), first, is_value)) {
            return false;
        }
        for (const LineField& field : list) {
            begin_row(line);
            builder_.add(first->position == 0 && !first->label.empty() ? first->label : "value",
                         field.number);
        }
        return true;
    }

    void note_epoch(const LineContent& content) {
        if (content.epoch && is_step_number(*content.epoch)) {
            if (*content.epoch < process_->epoch) {
                process_->bar_steps = {};
            } else if (*content.epoch > process_->epoch && !content.has_fraction) {
                process_->bar_steps.end_pass();
            }
            process_->epoch = *content.epoch;
        }
    }

    /// Names a line of bare numbers after the headings above it. Returns false if none fit.
    bool read_under_headings(const Line& line) {
        if (possible_headings_.empty() && headings_.empty()) {
            return false;
        }
        const std::vector<std::string_view> cells = aligned_cells(line.text, false);
        if (auto names = column_headings(possible_headings_, cells.size()); !names.empty()) {
            headings_ = std::move(names);
        }
        possible_headings_ = {};
        if (cells.size() != headings_.size()) {
            return false;
        }
        bool is_understood = true;
        for (std::size_t index = 0; index < cells.size(); ++index) {
            const std::string_view cell = cells[index];
            if (skip_date_or_time(cell, 0) > 0) {
                continue;
            }
            PrintedNumber number;
            const std::string_view rest = cell.substr(scan_number(cell, number));
            if (rest != cell &&
                (rest.empty() || rest == "%" || rest[0] == '/' || is_letter(rest[0]))) {
                builder_.add(headings_[index], number,
                             line.is_unterminated && index + 1 == cells.size());
            } else {
                is_understood &= !has_digit(cell);
            }
        }
        finish_line(line, is_understood);
        return true;
    }

    void finish_line(const Line& line, bool is_understood) {
        builder_.table.unterminated_line = line.is_unterminated ? line.number : 0;
        if (!is_understood) {
            builder_.table.not_understood.add(line.number);
        }
    }

    TableBuilder builder_;
    ConsoleRows rows_{builder_};
    LineShapes shapes_;
    std::vector<LineField> fields_;
    std::string_view possible_headings_;
    std::vector<std::string_view> headings_;
    std::map<std::string, ProcessState> processes_;
    std::string rank_;
    ProcessState* process_ = &processes_[rank_];
    LineNumber line_number_ = 0;
    TaskEvidence tasks_;
    SkippedLines listed_;
    bool has_task_labels_;
    bool reads_bars_;
    bool ignored_bar_values_ = false;
    std::int64_t bar_total_ = -1;
    std::int64_t lines_beside_bars_ = 0;
    std::int64_t losses_beside_bars_ = 0;
    std::vector<Row> bar_rows_;
    bool bars_have_loss_ = false;
};

}  // namespace

LogTable read_console(std::string_view text, const std::string& file) {
    // Only the whole text shows what its prefixes and its bars are, so it may be read again.
    std::optional<ConsoleReader> reader(std::in_place, file, false, true);
    reader->read(text);
    const bool has_task_labels = reader->found_task_labels();
    if (has_task_labels) {
        reader.emplace(file, true, true).read(text);
    }
    if (reader->should_ignore_bars()) {
        reader.emplace(file, has_task_labels, false).read(text);
    }
    return reader->finish();
}

}  // namespace twinrun
