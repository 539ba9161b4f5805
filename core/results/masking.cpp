#include "core/results/masking.h"

#include <unordered_map>
#include <utility>

#include "core/analysis/events/event_values.h"
#include "core/base/text.h"
#include "core/secrets/secrets.h"

namespace twinrun {
namespace {

/// Calls `visit` for a value and for all that it holds, at any depth. Lists of numbers are skipped.
template <class T>
void visit_parts(T& value, const auto& visit) {
    visit(value);
    if constexpr (Record<T>) {
        visit_fields(value, [&]<const Field & field>(auto& member) { visit_parts(member, visit); });
    } else if constexpr (List<T>) {
        if constexpr (!Plain<typename T::value_type>) {
            for (auto& item : value) {
                visit_parts(item, visit);
            }
        }
    } else if constexpr (requires { value.has_value(); }) {
        if (value) {
            visit_parts(*value, visit);
        }
    }
}

void visit_results(Results& results, const auto& visit) {
    visit_parts(results.runs, visit);
    visit_parts(results.report, visit);
    if (results.report) {
        std::visit([&](auto& details) { visit_parts(details, visit); }, results.report->details);
    }
    visit_parts(results.trials, visit);
    visit_parts(results.nonfinite[0], visit);
    visit_parts(results.nonfinite[1], visit);
    visit_parts(results.rounding, visit);
}

/// Steps repeat the same names, so each is searched once.
Symbol masked(Symbol symbol) {
    thread_local std::unordered_map<Symbol, Symbol> known;
    const auto [entry, is_new] = known.try_emplace(symbol);
    if (is_new) {
        entry->second = Symbol(mask_secrets(symbol.text()));
    }
    return entry->second;
}

struct Masker {
    void operator()(std::string& text) const { text = mask_secrets(text); }
    void operator()(Symbol& text) const { text = masked(text); }
    void operator()(RunInfo& info) const {
        // Quoting can split a secret, so the command's text is made anew from its masked words.
        const std::string text = quote_command(info.command);
        info.command = mask_secrets_in_command(info.command);
        for (Setting& setting : info.settings) {
            setting.value = setting.value == text ? quote_command(info.command) : setting.value;
        }
    }
    void operator()(Setting& setting) const {
        setting.value = mask_secrets_in_value(setting.name, setting.value);
    }
    void operator()(Event& event) const {
        if (event.kind != EventKind::attributes) {
            return;
        }
        // An attribute's name may say that its value is a secret. Small numbers are no secrets,
        // though `eos_token` is named like one.
        constexpr double least_secret_number = 1e6;
        for (EventValue& value : event.values) {
            if (!value.text.empty() || value.number >= least_secret_number) {
                const std::string text = text_of(value);
                if (const std::string shown = mask_secrets_in_value(value.name.text(), text);
                    shown != text) {
                    value = {value.name, Symbol(shown)};
                }
            }
        }
    }
    void operator()(Finding& origin) const {
        // The evidence of a checkpoint's string has its two values, in quotes.
        for (std::string* const value : {&origin.evidence.a, &origin.evidence.b}) {
            if (value->size() > 2 && value->starts_with('"')) {
                *value = '"' +
                         mask_secrets_in_value(origin.module, value->substr(1, value->size() - 2)) +
                         '"';
            }
        }
    }
    void operator()(auto& /*other*/) const {}
};

struct Anonymiser {
    void operator()(std::string& text) const { text = without_home(std::move(text)); }
    /// What a program prints and writes may be its data. A finding keeps its own two values.
    void operator()(OutputPlace& place) const { place.a = place.b = ""; }
    void operator()(Finding& finding) const {
        for (Evidence& lead : finding.leads) {
            // The values of a listing are the names of the user's files.
            if (lead.is({Symptom::listing_order, Symptom::listing_contents})) {
                for (const ValueDifference& value : std::exchange(lead.values, {})) {
                    std::erase(finding.values, value);
                }
            }
        }
    }
    void operator()(auto& /*other*/) const {}
};

/// Empty unless it is a checkpoint's string.
std::string_view text_of(const Layout& layout, const std::shared_ptr<const Tensor>& tensor) {
    if (!tensor || (layout->dtype != "text" && layout->dtype != "bytes")) {
        return {};
    }
    return {reinterpret_cast<const char*>(tensor->bytes.data()), tensor->bytes.size()};
}

bool holds_secret(std::string_view name, std::string_view text) {
    return !text.empty() && mask_secrets_in_value(name, text) != text;
}

/// Their hashes stay, so they are still compared. A sketch would give a short string away.
void drop_secret_strings(std::vector<LayerRecord>& layers) {
    // The first round learns the secrets, which may also stand earlier under a harmless name.
    for (const bool drops : {false, true}) {
        std::string option;  // A saved command line has each option before its value.
        for (LayerRecord& layer : layers) {
            const std::string_view text = text_of(layer.operand.layout, layer.tensor);
            const bool is_secret =
                holds_secret(layer.key.name.text(), text) || holds_secret(option, text);
            option = text.starts_with("--") ? text : "";
            if (is_secret && drops) {
                layer.tensor = nullptr;
                layer.summary = {};
            }
        }
    }
}

}  // namespace

RunInfo masked(RunInfo info) {
    visit_parts(info, Masker());
    return info;
}

RunEnd masked(RunEnd end) {
    visit_parts(end, Masker());
    return end;
}

void mask_secrets_in(Step& step) {
    visit_parts(step.source_lines, Masker());
    visit_parts(step.events, Masker());
    visit_parts(step.notes, Masker());
    visit_parts(step.inherited_files, Masker());
    drop_secret_strings(step.layers);
}

void mask_secrets_in(RunOverview& run) {
    visit_parts(run, Masker());
}

void mask_secrets_in(Results& results) {
    for (const RunOverview& run : results.runs) {
        learn_secrets_of(run.info.command);
    }
    visit_results(results, Masker());
}

bool holds_secret(const LayerKey& key, Layout layout, const std::shared_ptr<const Tensor>& tensor) {
    return holds_secret(key.name.text(), text_of(layout, tensor));
}

Results for_passing_on(Results results) {
    visit_results(results, Anonymiser());
    results.kept_files.clear();
    return results;
}

}  // namespace twinrun
