#include "core/report/wording/phrases.h"

#include <boost/algorithm/string/erase.hpp>
#include <boost/algorithm/string/trim.hpp>

#include "core/analysis/events/event_values.h"
#include "core/plan/run_setup.h"
#include "core/plan/switchable_ops.h"
#include "core/report/wording/parts.h"

namespace twinrun {
namespace {

std::string time_of(const Finding& finding) {
    // In the order of Stage.
    static constexpr auto stages = std::to_array<const char*>(
        {"", "before the forward", "after the backward", "after the last step"});
    const Phase phase = finding.phase.value_or(Phase::setup);
    if (finding.evidence.stage != Stage::in_phase) {
        return stages.at(static_cast<std::size_t>(finding.evidence.stage));
    }
    return "in the " + (phase == Phase::setup ? "set-up" : name_of(phase));
}

/// The words that the other text lacks, each with its option. "…" stands for the rest.
std::string own_words(const std::string& text, const std::string& other) {
    // A value is known by the option before it, so that "--seed 1" differs from "--epochs 1".
    const auto phrases_of = [](const std::string& whole) {
        Lines phrases;
        bool wants_value = false;
        for (const std::string& word : split(whole, ' ')) {
            if (wants_value && !word.starts_with("--")) {
                phrases.back() += " " + word;
            } else {
                phrases.push_back(word);
            }
            wants_value = word.starts_with("--") && word.find('=') == std::string::npos;
        }
        return phrases;
    };
    Lines unmatched = phrases_of(other);
    Lines own;
    for (const std::string& phrase : phrases_of(text)) {
        if (const auto match = std::ranges::find(unmatched, phrase); match == unmatched.end()) {
            own.push_back(phrase);
        } else if (unmatched.erase(match); own.empty() || own.back() != "…") {
            own.emplace_back("…");
        }
    }
    return join(own, " ");
}

}  // namespace

std::string short_number(double value, int digits) {
    if (value >= 1e-3 && value < 1e3) {
        return fmt::format("{:.{}g}", value, value < 100 ? digits : 3);
    }
    std::string text = fmt::format("{:.2g}", value);
    for (const auto& [long_form, kept] : {std::pair{"e-0", 2}, {"e+0", 1}, {"e+", 1}}) {
        if (const std::size_t at = text.find(long_form); at != std::string::npos) {
            text.erase(at + kept, std::string_view(long_form).size() - kept);
        }
    }
    return text;
}

std::string short_count(double count) {
    return count < 1e5 ? fmt::format("{:.0f}", count) : short_number(count);
}

std::string short_factor(double factor) {
    return factor < 0.01 ? "<0.01"
                         : "×" + (factor >= 10 ? short_count(factor) : short_number(factor, 2));
}

std::string first_few(const std::vector<std::string>& names, std::size_t most) {
    if (names.size() <= most) {
        return join(names, ", ");
    }
    return fmt::format(
        "{} and {} more",
        join({names.begin(), names.begin() + static_cast<std::ptrdiff_t>(most)}, ", "),
        names.size() - most);
}

std::string op_title(const std::string& op) {
    if (const SwitchableOp* const switchable = find_switchable_op(op)) {
        return switchable->title;
    }
    if (is_triton_kernel(op)) {
        return "Triton kernel " + op.substr(pseudo_ops::triton_prefix.size());
    }
    if (is_read_out(op) || op == "aten::_local_scalar_dense") {
        return op == pseudo_ops::read_out_by_saving ? "saving a tensor"
                                                    : "reading a tensor's values";
    }
    if (op == "aten::lift_fresh" || op == "aten::_to_copy") {
        return op == "aten::lift_fresh" ? "making a tensor" : "to";
    }
    std::string plain = op.substr(op.rfind(':') + 1);
    for (const std::string_view part : {"native_", "foreach_", "_backward_data", "_backward"}) {
        boost::erase_first(plain, part);
    }
    boost::trim_if(plain, [](char letter) { return letter == '_'; });
    return plain;
}

std::string short_kernels(const std::string& kernels) {
    return boost::erase_all_copy(kernels, "aten::");
}

std::string short_place(const std::string& line) {
    constexpr std::string_view packages = "-packages/";  // As in site-packages and dist-packages.
    const std::size_t folder = line.rfind(packages);
    return line.substr(folder == std::string::npos ? 0 : folder + packages.size());
}

std::string describe_line(const std::string& line, const std::string& library_line) {
    return library_line.empty() ? short_place(line)
                                : short_place(library_line) + ", called from " + line;
}

std::string place_of(const Finding& finding) {
    const auto& [op, module] = std::tie(finding.op, finding.module);
    const std::string rank =
        finding.rank == no_rank ? "" : fmt::format("on rank {}, ", finding.rank);
    if (finding.is_in_an_output()) {
        return "in " + (finding.evidence.output == printed_output ? "the printed text"
                                                                  : finding.evidence.output);
    }
    if (op.empty() && !finding.is_beyond_rounding()) {
        return rank + "in " + (module.empty() ? "the loop" : module);
    }
    return rank + time_of(finding) + (module.empty() ? "" : " of " + module) +
           (op.empty() ? "" : " (" + op_title(op) + ")");
}

std::string describe(const Distance& distance, const char* estimate_mark) {
    if (!distance.differs()) {
        return distance.measure == Measure::equal ? "equal" : "not read";
    }
    if (!distance.is_known()) {
        return "differs";
    }
    return (distance.measure == Measure::estimated ? estimate_mark : "") +
           short_number(distance.relative);
}

std::string describe(Role role) {
    std::string name = name_of(role);
    std::ranges::replace(name, '_', ' ');
    return name;
}

std::string describe(const SettingDifference& setting) {
    constexpr std::size_t longest_shown_whole = 40;
    const ValueDifference whole{
        setting.name, setting.a.value_or("unset"),
        setting.b.value_or(setting.name == RunSetup::revision_name ? "the working tree" : "unset")};
    const ValueDifference brief{setting.name, own_words(whole.a, whole.b),
                                own_words(whole.b, whole.a)};
    // If only the order of the words differs, nothing would be left of either.
    const bool is_long = std::min(whole.a.size(), whole.b.size()) > longest_shown_whole;
    return describe(is_long && brief.a != brief.b ? brief : whole);
}

std::string describe(const ValueDifference& value) {
    return fmt::format("{}: {} in A, {} in B", value.name, value.a, value.b);
}

std::string describe(const Gain& gain) {
    return fmt::format("{} in the {} of step {}, from {} to {}", short_factor(gain.factor()),
                       name_of(gain.phase), gain.step, short_number(gain.entering),
                       short_number(gain.leaving));
}

std::string title_of(const Event& event) {
    std::string kind = name_of(event.kind);
    std::ranges::replace(kind, '_', ' ');
    return event.call.empty() ? kind : kind + ": " + event.call.text();
}

std::vector<std::string> values_of(const Event& event) {
    auto lines = collect(event.values, [](const EventValue& value) {
        return value.name.text() + ": " + text_of(value);
    });
    if (!event.samples.empty() && event.samples.front().index >= 0) {
        const auto indices = collect(
            event.samples, [](const Sample& sample) { return std::to_string(sample.index); });
        lines.push_back("samples: " + join(indices, ", "));
    }
    return lines;
}

std::string seeded_call(const std::string& call, const std::string& module) {
    if (call.ends_with(')')) {
        return call;  // A library's call has its seed already.
    }
    if (module == "torch") {
        return call.empty() ? "torch.manual_seed(0)" : "manual_seed(0)";
    }
    return (call.empty() ? module + ".seed" : call) + "(0)";
}

}  // namespace twinrun
