#include "core/report/page/html_report.h"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "core/base/text.h"
#include "core/base/version.h"
#include "core/report/answer.h"
#include "core/report/page/assets.h"
#include "core/report/wording/phrases.h"

namespace twinrun {
namespace {

/// All text from a session enters the page through this, and never as an attribute. Between tags,
/// only "&" and "<" have a meaning.
std::string element(const char* tag, const std::string& text, const char* style = "") {
    std::string escaped = boost::replace_all_copy(printable(text), "&", "&amp;");
    boost::replace_all(escaped, "<", "&lt;");
    return fmt::format("<{0} class=\"{1}\">{2}</{0}>\n", tag, style, escaped);
}

std::string header_of(const Answer& answer) {
    std::string html = element("h1", answer.headline) + element("p", answer.detail);
    html += answer.is_emulated ? element("p", emulation_notice, "emulated") : "";
    for (const auto& [place, code] : answer.where) {
        html += element("p", place) + (code.empty() ? "" : element("pre", code, "code"));
    }
    html +=
        element("p", answer.cure) + (answer.code.empty() ? "" : element("pre", answer.code, "fix"));
    return fmt::format("<header class=\"{}\">\n{}</header>\n", name_of(answer.tone), html);
}

std::string row_of(const char* tag, const TextTable::Row& cells, const char* style = "") {
    std::string html = fmt::format("<tr class=\"{}\">", style);
    for (const std::string& cell : cells) {
        html += element(tag, cell);
    }
    return html + "</tr>\n";
}

std::string table_of(const TextTable& table) {
    std::string html = "<table>\n" + row_of("th", table.headings);
    for (const TextTable::Row& row : table.rows) {
        html += row_of("td", row);
    }
    return table.rows.empty() ? "" : html + "</table>\n";
}

std::string section_of(const Section& section) {
    constexpr std::size_t most_lines = 200;
    const Section shown = section.cut_to(most_lines);
    const bool is_prose = section.form == Section::Form::prose;
    std::string html =
        fmt::format("<div class=\"{}\">\n{}", is_prose ? "" : "code", table_of(shown.table));
    for (std::size_t at = 0; const std::string& line : is_prose ? shown.lines : shown.as_text()) {
        html += element(is_prose ? "p" : "pre", line, section.marked == at++ ? "marked" : "");
    }
    return section.summary.empty()
               ? "<section>\n" + element("h2", section.title) + html + "</div></section>\n"
               : "<details>\n" + element("summary", section.title + ": " + section.summary) + html +
                     "</div></details>\n";
}

std::string figure(const char* id, const std::string& title, const std::string& help) {
    return fmt::format(
        "<figure id=\"{}\">\n{}{}<p class=\"read-out\"></p><div class=\"plot\"></div></figure>\n",
        id, element("h2", title), element("p", help, "help"));
}

std::string sources_of(const Answer& answer) {
    std::string html;
    for (const SourceSide& side : answer.sources) {
        html += section_of(side.as_section());
    }
    return html.empty() ? "" : "<div class=\"sources\">\n" + html + "</div>\n";
}

/// The page's script colours each cell by its distance.
std::string tokens_of(const TokenMap& map) {
    std::string html = "<tr><th></th>";
    for (const Token& token : map.tokens) {
        html += element("th", label_of(token));
    }
    for (std::size_t layer = 0; layer < map.layers.size(); ++layer) {
        html += "</tr>\n<tr>" + element("th", map.layers[layer]);
        for (std::size_t token = 0; token < map.tokens.size(); ++token) {
            const bool parts = map.layers[layer] == map.parts_in && map.parting_token() == token;
            const auto distance = map.distance(layer, token);
            html +=
                distance ? fmt::format("<td title=\"{}\">{}", *distance, parts ? "◆" : "") : "<td>";
        }
    }
    return fmt::format(
        "<figure id=\"tokens\">\n{}{}<div><table>{}</tr></table></div></figure>\n",
        element("h2", "Tokens"),
        element("p", std::string(token_map_help) + " Grey is equal, dark blue 1e-8 and yellow 1.",
                "help"),
        html);
}

std::string figures_of(const PagePlots& plots) {
    const Results& results = plots.results();
    const LayerMap& map = plots.map;
    std::string html = results.token_map() != nullptr ? tokens_of(*results.token_map()) : "";
    if (has_plot(results, Plot::loss)) {
        html += figure("loss", plots.logged.empty() ? "Loss" : plots.logged,
                       "Drag across a plot to zoom, and double-click to see all steps.");
    }
    if (has_plot(results, Plot::growth) && results.report) {
        html += figure(
            "growth", "Divergence",
            results.logs() != nullptr
                ? "Distances are |A − B|, and “equal” is " + how_closely(*results.report) + "."
                : "The loss's distance is |A − B|, and the others are ‖A − B‖ / max(‖A‖, ‖B‖). "
                  "They may be estimates, but “equal” is in every bit.");
    }
    if (!map.rows.empty()) {
        html += figure("map", "Layers: " + lower_case(title_of(map.view)),
                       "In the order in which they ran; ∇ is a gradient. A folded module shows the "
                       "worst of what it holds. Click a name to fold or unfold it.");
    }
    return html;
}

std::string setups_of(const Results& results) {
    const bool has_two_runs = results.runs.size() == 2;
    std::string html = "<section><h2>Set-ups</h2><table>\n" +
                       row_of("th", {"", "Run A", has_two_runs ? "Run B" : ""});
    for (const SettingDifference& row : setups_side_by_side(results)) {
        const std::string same = has_two_runs ? "the same" : "";
        html += row_of(
            "td",
            {row.name, row.a.value_or("unset"), row.a == row.b ? same : row.b.value_or("unset")},
            row.a == row.b ? "" : "differs");
    }
    return html + "</table></section>\n";
}

}  // namespace

std::string to_html(const PagePlots& plots) {
    const Results& results = plots.results();
    const Answer answer = answer_for(results);
    std::string findings;
    for (const Section& section : answer.body()) {
        findings += section_of(section);
    }
    return fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
{}<style>{}</style>
{}<main><div>
{}</div><div>
{}</div></main>
{}{}<script id="data" type="application/json">{}</script>
<script>{}</script>
</html>
)",
                       element("title", answer.headline), page::style,
                       header_of(answer) + sources_of(answer), findings, figures_of(plots),
                       setups_of(results),
                       element("footer", "Written by twinrun " + twinrun_version() +
                                             ". Plots by dygraphs, © Dan Vanderkam and others, "
                                             "under the MIT licence."),
                       plot_data(plots), page::script);
}

}  // namespace twinrun
