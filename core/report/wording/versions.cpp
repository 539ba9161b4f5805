// The words for what grafting and widening have shown about two versions.

#include <cctype>

#include "core/report/wording/parts.h"

namespace twinrun {
namespace {

std::string describe_loss(const NarrowRun& precision) {
    std::string text =
        fmt::format("Run {}'s first result in {} is {} from that in float32.",
                    name_of(precision.run), precision.dtype, short_number(precision.gap, 2));
    if (const auto& lossy = precision.loses_most) {
        const Site& site = lossy->site;
        text +=
            fmt::format(" The op that loses most is {}{} at {}: its error grows from {} to {}.",
                        op_title(lossy->op), site.module.empty() ? "" : " in " + site.module.text(),
                        short_place(site.source.text()), short_number(lossy->given, 2),
                        short_number(lossy->result, 2));
        if (precision.has_a_steep_loss() && !lossy->cast_at.empty()) {
            text += fmt::format(" Its input is cast to {} at {}.", precision.dtype,
                                short_place(lossy->cast_at));
        }
    }
    return text;
}

Lines describe_precision(const RoundingReport& rounding) {
    Lines lines;
    for (const NarrowRun& precision : rounding.precision) {
        lines.push_back(describe_loss(precision));
        if (const auto& choice = precision.other_choice) {
            lines.push_back(fmt::format(
                "In step {}, run {}'s {} at {} chooses otherwise in {} than in float32. Precision "
                "alone changes that choice, and all that follows from it.",
                choice->step, name_of(precision.run), op_title(choice->op),
                short_place(choice->site.source.text()), precision.dtype));
        }
    }
    if (const auto& first = rounding.first_rounded_apart) {
        const auto list = [](const Lines& places) {
            return places.empty() ? "no line" : first_few(collect(places, short_place), 4);
        };
        lines.push_back(
            fmt::format("In 16 bits, the runs first differ after {}. There run A rounds at {}, and "
                        "run B at {}.",
                        first->layer, list(first->lines_a), list(first->lines_b)));
    }
    return lines;
}

std::string describe_parting(const Parting& parting, const RoundingReport& rounding) {
    const std::string tokens =
        fmt::format("At position {}, run A goes on with token {} and run B with {}",
                    parting.position, describe(parting.a), describe(parting.b));
    if (!parting.were_chosen) {
        return tokens +
               ". They are given different tokens, so the rest of that sequence was not compared.";
    }
    const char* reason = "their scores differ by rounding, and those two are nearly tied";
    if (rounding.first_beyond && rounding.first_beyond->is_beyond_rounding()) {
        reason = "their scores differ, as above";
    } else if (rounding.first_beyond) {
        const Symptom symptom = parting.finding.evidence.symptom;
        if (symptom == Symptom::other_choices) {
            return tokens + ".";
        }
        reason = symptom == Symptom::random_draws
                     ? "they draw other random numbers from equal chances"
                     : "they choose from equal scores in different ways";
    }
    return fmt::format("{}, because {}.", tokens, reason);
}

Lines describe_pairing(const Grafts& grafts, const RoundingReport& rounding) {
    const Positions& positions = grafts.positions;
    Lines lines;
    if (positions.are_tokens) {
        lines.push_back(fmt::format(
            "Positions were paired by their tokens{}: {} of run A's {}, and {} of run B's {}.",
            rounding.control_runs.empty() ? "" : ", up to the first update", positions.paired_of_a,
            positions.of_a, positions.paired_of_b, positions.of_b));
    }
    if (grafts.parting) {
        lines.push_back(describe_parting(*grafts.parting, rounding));
    }
    return lines;
}

Lines describe_grafts(const Grafts& grafts) {
    Lines lines;
    if (grafts.layers_judged > 0) {
        lines.push_back(
            fmt::format("Given run A's inputs, {} of run B's {} give other bits in the forward.",
                        grafts.layers_that_differ, counted(grafts.layers_judged, "layer")));
    }
    if (!grafts.other_forms.empty()) {
        lines.push_back(fmt::format(
            "{} hold other values, but what is computed from them agrees, so they were left out.",
            "The outputs of " + first_few(grafts.other_forms, 3)));
    }
    return lines;
}

Lines describe_further(const Grafts& grafts) {
    Lines lines = collect(grafts.further_findings, [](const Finding& finding) {
        return fmt::format(
            "{}, at {}: {} apart; {}.", as_capital(place_of(finding)), short_place(finding.source),
            short_number(finding.evidence.excess.distance), diagnose(finding).clause);
    });
    if (grafts.culprits.size() > lines.size() + 1) {
        lines.push_back("All of them: " + join(grafts.culprits, ", "));
    }
    return lines;
}

std::string describe_proof(const Finding& beyond, const Grafts& grafts) {
    const std::string culprits = grafts.culprits.size() > 1
                                     ? fmt::format("these {} results", grafts.culprits.size())
                                     : "this one result";
    if (!grafts.proof) {
        return "";
    }
    const std::string before = short_number(grafts.proof->gap_before, 2);
    const std::string after = short_number(grafts.proof->gap_after, 2);
    return beyond.certainty == Certainty::tested
               ? fmt::format(
                     " Tested: with {} taken from run A, the final gap falls from {} to {}.",
                     culprits, before, after)
               : fmt::format(
                     " No graft has confirmed it: the final gap is {}, and {} with {} taken from "
                     "run "
                     "A.",
                     before, after, culprits);
}

bool is_a_version(const std::optional<std::string>& text) {
    return text && text->find('.') != std::string::npos &&
           std::isdigit(static_cast<unsigned char>(text->front())) != 0;
}

}  // namespace

std::string describe(const Token& token) {
    return token.text.empty() ? std::to_string(token.id)
                              : fmt::format("{} (“{}”)", token.id, label_of(token));
}

std::string label_of(const Token& token) {
    return token.text.empty() ? std::to_string(token.id)
                              : join(split(join(split(token.text, '\n'), "↵"), ' '), "·");
}

std::string describe_cell(const TokenMap& map, std::size_t layer, std::size_t token) {
    const auto distance = map.distance(layer, token);
    return fmt::format("Position {}, token {}, after {}: {}",
                       static_cast<std::size_t>(map.first_position) + token,
                       describe(map.tokens.at(token)), map.layers.at(layer),
                       distance ? short_number(*distance) + " apart" : "not in both runs");
}

std::string describe_relation(const Evidence& seen) {
    const std::string subject = seen.subject.empty() ? "result" : seen.subject;
    switch (seen.relation) {
        case Relation::offset:
            return fmt::format("; run B's {} = run A's {} {:.4g}", subject,
                               seen.amount < 0 ? "−" : "+", std::abs(seen.amount));
        case Relation::factor:
            return fmt::format("; run B's {} = run A's × {:.4g}", subject, seen.amount);
        case Relation::shift:
            return fmt::format("; run B's {} = run A's, shifted by one place to the {}", subject,
                               seen.amount > 0 ? "right" : "left");
        case Relation::permutation:
            return fmt::format("; run B's {} = run A's, in another order", subject);
        case Relation::offset_by_feature:
            return "; the same vector is added to every row, as another bias would do";
        case Relation::factor_by_row:
            return "; each row is scaled by a factor of its own, as another weighting would do";
        default:
            return "";
    }
}

std::string obvious_differences(const Report& report) {
    Lines obvious;
    for (const SettingDifference& setting : report.environment_differences) {
        if ((setting.name == "weights" && setting.a && setting.b) ||
            (is_a_version(setting.a) && is_a_version(setting.b))) {
            const auto place = setting.name == "weights" ? obvious.begin() : obvious.end();
            obvious.insert(place, fmt::format("{} {} against {}", setting.name,
                                              setting.a.value_or(""), setting.b.value_or("")));
        }
    }
    return obvious.empty() ? "" : "The set-ups differ: " + first_few(obvious, 4) + ". ";
}

void add_grafts_and_precision(Answer& answer, const RoundingReport& rounding) {
    const auto worst = std::ranges::max_element(rounding.precision, {}, &NarrowRun::gap);
    if (rounding.is_widened && rounding.within == true && worst != rounding.precision.end()) {
        answer.headline.insert(answer.headline.find(';') + 1, " in float32,");
        answer.detail = "The gap is only precision. " + describe_loss(*worst) + " " + answer.detail;
        if (worst->has_a_steep_loss()) {
            answer.cure =
                "That op loses far more than the type must. Keep it and its input in float32.";
        }
    } else if (rounding.is_widened) {
        answer.detail += " Both programs were run again in float32 for this.";
    }
    std::vector<Section> sections{{"Precision", describe_precision(rounding)}};
    if (const auto& grafts = rounding.grafts) {
        const auto& map = grafts->token_map;
        if (const auto token = map ? map->parting_token() : std::nullopt;
            token && rounding.first_beyond) {
            answer.detail += fmt::format(" They first part at position {}, token {}, after {}.",
                                         map->parts_at.value_or(0), describe(map->tokens[*token]),
                                         map->parts_in);
        }
        answer.detail +=
            rounding.first_beyond ? describe_proof(*rounding.first_beyond, *grafts) : "";
        sections.insert(sections.begin(),
                        {{"Also beyond rounding, on run A's inputs", describe_further(*grafts)},
                         {"Sequences", describe_pairing(*grafts, rounding)},
                         {"Grafts", describe_grafts(*grafts)}});
        if (!grafts->is_whole) {
            answer.limits.emplace_back(
                "Only the first calls of the model were grafted, as the rest would not fit.");
        }
    }
    answer.sections.insert(answer.sections.begin(), sections.begin(), sections.end());
    if (rounding.agree_in_float32) {
        const auto steep = std::ranges::find_if(rounding.precision, &NarrowRun::has_a_steep_loss);
        answer.detail =
            steep != rounding.precision.end()
                ? "In float32 the two agree, so one of them keeps something in 16 bits "
                  "that needs more. " +
                      describe_loss(*steep)
                : "In float32 the two agree, so the bug depends on the types. " + answer.detail;
    } else if (!rounding.why_not_widened.empty()) {
        answer.detail += " This answer is for the 16-bit runs, where a small bug can hide.";
        answer.limits.push_back("The runs were not judged in float32. " + rounding.why_not_widened);
    }
    if (!rounding.why_not_grafted.empty()) {
        answer.limits.push_back("The grafts were not completed. " + rounding.why_not_grafted);
    }
}

}  // namespace twinrun
