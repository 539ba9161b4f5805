#include "ui/panels/findings_panel.h"

#include <QEvent>
#include <QRegularExpression>
#include <QScrollBar>
#include <QTextBrowser>

#include "core/analysis/paths/module_tree.h"
#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/report/wording/phrases.h"
#include "ui/colours.h"
#include "ui/file_dialogs.h"
#include "ui/qt_text.h"
#include "ui/session_view.h"

namespace twinrun::ui {
namespace {

QString paragraph(const QString& html) {
    return "<p style='margin: 3px 0'>" + html + "</p>";
}

std::vector<Finding> all_findings(const Results& results) {
    std::vector<Finding> findings =
        results.report ? results.report->origins : std::vector<Finding>();
    for (const Finding* const finding : {results.finding(), results.focus()}) {
        if (finding != nullptr) {
            findings.push_back(*finding);
        }
    }
    if (const RecordingReport* const recordings = results.recordings()) {
        findings.insert(findings.end(), recordings->harmless.begin(), recordings->harmless.end());
    }
    return findings;
}

/// Reports name a library's line from its package on, and the source view needs the whole path.
std::string whole_place(const Results& results, const std::string& shown) {
    for (const Finding& finding : all_findings(results)) {
        std::vector places = collect(finding.leads, &Evidence::source);
        places.insert(places.end(), {finding.source, finding.twin_source, finding.change_at});
        if (const auto found = std::ranges::find(places, shown, short_place);
            found != places.end()) {
            return *found;
        }
    }
    return shown;
}

/// A line that lists a finding leads to that finding's op, and any other line to the step.
void follow_step_link(SessionView& view, const std::string& line, StepIndex step) {
    const std::vector<Finding> findings = all_findings(*view.results());
    if (const auto listed = std::ranges::find(findings, line, in_one_line);
        listed != findings.end()) {
        view.select_finding(*listed);
        emit view.panel_wanted("ops");
    } else {
        view.select_step(step);
    }
}

/// Each run's copy of a file that differs. Empty unless both were kept.
std::vector<std::filesystem::path> both_copies_of(const Results& results, const std::string& name) {
    // The name comes from the session, and must not lead out of the runs' folders.
    const auto within = std::filesystem::path(name).lexically_normal();
    if (!results.report || within.is_absolute() || *within.begin() == ".." ||
        std::ranges::count(results.report->outputs, name, &OutputComparison::name) == 0) {
        return {};
    }
    std::vector<std::filesystem::path> copies;
    for (const KeptFolder& kept : results.kept_files) {
        if (std::error_code ignored;
            !kept.is_elsewhere && is_regular_file(kept.folder / within, ignored)) {
            copies.push_back(kept.folder / within);
        }
    }
    return copies.size() == 2 ? copies : std::vector<std::filesystem::path>();
}

/// The banner has the source and the start of the values, so the other evidence comes first here.
std::vector<Section> sections_to_show(Answer answer) {
    answer.spotlight = {};
    answer.sections.push_back({"The values there", std::exchange(answer.values, {})});
    return answer.body();
}

class FindingsPanel final : public QTextBrowser {
public:
    explicit FindingsPanel(SessionView& view) : view_(&view) {
        setObjectName("findings");
        setFrameShape(QFrame::NoFrame);
        setFocusPolicy(Qt::ClickFocus);
        setOpenLinks(false);
        document()->setDocumentMargin(10);
        setPlaceholderText(
            tr("The evidence for the verdict is shown here, once the runs have ended."));
        connect(&view, &SessionView::results_changed, this, [this] { show_sections(false); });
        connect(this, &QTextBrowser::anchorClicked, this,
                [this](const QUrl& link) { Link(links_.at(link.fragment().toInt()))(); });
    }

protected:
    void changeEvent(QEvent* event) override {
        QTextBrowser::changeEvent(event);
        if (event->type() == QEvent::PaletteChange) {
            show_sections(false);
        }
    }

private:
    using Link = std::function<void()>;

    void show_sections(bool lists_everything) {
        constexpr std::size_t most_lines = 200;
        links_.clear();
        modules_ = {};
        if (view_->results() == nullptr || view_->is_live()) {
            clear();
            return;
        }
        for (const LayerKey& key : view_->results()->layers.layers) {
            modules_.add(key.name.text());
        }
        QString html;
        for (const Location& location : view_->answer().where) {
            html += paragraph(with_links(to_qt(location.text)));
        }
        for (const Section& section : sections_to_show(view_->answer())) {
            html += "<h4 style='margin: 9px 0 0'>" + to_qt(section.title).toHtmlEscaped() + "</h4>";
            if (!section.summary.empty() && !lists_everything) {
                html += paragraph(link_to([this] { show_sections(true); }, to_qt(section.summary)));
            } else {
                html += contents_of(section.cut_to(most_lines));
            }
        }
        const int scrolled = lists_everything ? verticalScrollBar()->value() : 0;
        setHtml(html);
        verticalScrollBar()->setValue(scrolled);
    }

    QString contents_of(const Section& section) {
        if (section.form == Section::Form::source) {
            return "<pre style='margin: 0; white-space: pre-wrap'>" +
                   to_qt(join(section.as_text(), "\n")).toHtmlEscaped() + "</pre>";
        }
        QString html = section.table.rows.empty() ? "" : table_of(section.table);
        for (const std::string& line : section.lines) {
            html += paragraph(with_links(to_qt(line)));
        }
        return html;
    }

    QString table_of(const TextTable& table) {
        QString html = "<table width='100%' cellspacing='0' cellpadding='3'><tr>";
        for (const std::string& heading : table.headings) {
            html += "<td style='white-space: nowrap'><i>" + to_qt(heading).toHtmlEscaped() +
                    "</i></td>";
        }
        const QColor shade = colours::blend(colours::grey, palette().color(QPalette::Base), 0.15F);
        for (bool is_shaded = true; const TextTable::Row& row : table.rows) {
            html += std::exchange(is_shaded, !is_shaded)
                        ? "</tr><tr bgcolor='" + shade.name() + "'>"
                        : "</tr><tr>";
            for (std::size_t column = 0; column < row.size(); ++column) {
                const QString cell = to_qt(row[column]);
                const bool is_quoted = column + table.quoted_columns >= row.size();
                html += "<td>" + (is_quoted ? cell.toHtmlEscaped() : with_links(cell)) + "</td>";
            }
        }
        return html + "</tr></table>";
    }

    /// A link's target is only a number, so that no text from a file stands in it.
    QString link_to(Link link, const QString& text) {
        links_.push_back(std::move(link));
        return QString("<a href='#%1'>").arg(links_.size() - 1) + text.toHtmlEscaped() + "</a>";
    }

    QString with_links(const QString& line) {
        for (const KeptFolder& kept : view_->results()->kept_files) {
            if (const QString folder = to_qt(kept.folder); line.endsWith(" " + folder)) {
                return line.chopped(folder.size()).toHtmlEscaped() +
                       link_to([kept] { open_folder(kept.folder); }, folder);
            }
        }
        static const QRegularExpression step_or_word(R"(\bstep (\d+)|[^\s,;(]*[^\s,;.:()])");
        static const QRegularExpression step_number(R"(\bstep (\d+))");
        const QRegularExpressionMatch named_step = step_number.match(line);
        QString html;
        qsizetype done = 0;
        for (const QRegularExpressionMatch& word : step_or_word.globalMatch(line)) {
            const QString before = line.sliced(done, word.capturedStart() - done);
            if (Link link = link_for(line, word, before, named_step)) {
                html += before.toHtmlEscaped() + link_to(std::move(link), word.captured());
                done = word.capturedEnd();
            }
        }
        return html + line.sliced(done).toHtmlEscaped();
    }

    /// Empty unless the word names a step, a line of source, a file that differs, a logged series
    /// or a module.
    [[nodiscard]] Link link_for(const QString& line, const QRegularExpressionMatch& word,
                                const QString& before,
                                const QRegularExpressionMatch& named_step) const {
        static const QRegularExpression place(R"(\.\w+:\d+$)");
        static const QRegularExpression before_a_module(R"((layer|block|module|ward of) +$)",
                                                        QRegularExpression::CaseInsensitiveOption);
        SessionView* const view = view_;
        const std::string name = word.captured().toStdString();
        if (word.capturedLength(1) > 0) {
            return [view, step = word.captured(1).toLongLong(), line = line.toStdString()] {
                follow_step_link(*view, line, step);
            };
        }
        if (word.captured().contains(place)) {
            return [view, name] {
                view->select_place(whole_place(*view->results(), name));
                emit view->panel_wanted("ops");
            };
        }
        const Results& results = *view->results();
        if (const auto files = both_copies_of(results, name); !files.empty()) {
            return [view, files] { emit view->comparison_wanted(files); };
        }
        if (results.logs() != nullptr &&
            std::ranges::count(results.runs.front().losses, name, &ScalarSeries::name) > 0) {
            return
                [view, name] { view->map().toggle_curve({LayerName(Symbol(name)), Role::loss}); };
        }
        // The layers of a Sequential have numbers for names.
        if (!modules_.find(name) ||
            (parse_number<double>(name) && !before.contains(before_a_module))) {
            return {};
        }
        return [view, name, step = named_step.captured(1)] {
            view->select_module(step.isEmpty() ? view->step() : step.toLongLong(), name);
            emit view->panel_wanted("model");
        };
    }

    SessionView* view_;
    ModuleTree modules_;
    std::vector<Link> links_;
};

}  // namespace

QWidget* make_findings_panel(SessionView& view) {
    return new FindingsPanel(view);
}

}  // namespace twinrun::ui
