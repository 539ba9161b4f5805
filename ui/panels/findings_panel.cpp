#include "ui/panels/findings_panel.h"

#include <QRegularExpression>
#include <QScrollBar>
#include <QTextBrowser>

#include "core/analysis/paths/module_tree.h"
#include "ui/qt_text.h"
#include "ui/session_view.h"

namespace twinrun::ui {
namespace {

class FindingsPanel final : public QTextBrowser {
public:
    explicit FindingsPanel(SessionView& view) : view_(&view) {
        setObjectName("findings");
        setFrameShape(QFrame::NoFrame);
        setFocusPolicy(Qt::ClickFocus);
        setOpenLinks(false);
        document()->setDocumentMargin(10);
        setPlaceholderText(
            tr("How the difference grew, and what Explain and Fix It find, is told here."));
        connect(&view, &SessionView::results_changed, this, [this] { show_sections(false); });
        connect(this, &QTextBrowser::anchorClicked, this,
                [this](const QUrl& link) { Link(links_.at(link.fragment().toInt()))(); });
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
            html += "<p style='margin: 3px 0'>" + with_links(to_qt(location.text)) + "</p>";
        }
        for (const Section& section : view_->answer().body()) {
            html +=
                "<h4 style='margin-bottom: 0'>" + to_qt(section.title).toHtmlEscaped() + "</h4>";
            if (!section.summary.empty() && !lists_everything) {
                html += "<p>" + link_to([this] { show_sections(true); }, to_qt(section.summary)) +
                        "</p>";
                continue;
            }
            for (const std::string& line : section.first_lines(most_lines)) {
                const QString text = to_qt(line);
                html += QString(section.form == Section::Form::prose
                                    ? "<p style='margin: 3px 0'>%1</p>"
                                    : "<pre style='margin: 0; white-space: pre-wrap'>%1</pre>")
                            .arg(section.form == Section::Form::source ? text.toHtmlEscaped()
                                                                       : with_links(text));
            }
        }
        const int scrolled = lists_everything ? verticalScrollBar()->value() : 0;
        setHtml(html);
        verticalScrollBar()->setValue(scrolled);
    }

    /// A link's target is only a number, so that no text from a file stands in it.
    QString link_to(Link link, const QString& text) {
        links_.push_back(std::move(link));
        return QString("<a href='#%1'>").arg(links_.size() - 1) + text.toHtmlEscaped() + "</a>";
    }

    QString with_links(const QString& line) {
        static const QRegularExpression step_or_word(R"(\bstep (\d+)|[^\s,;(]*[^\s,;.:()])");
        static const QRegularExpression step_number(R"(\bstep (\d+))");
        const QRegularExpressionMatch named_step = step_number.match(line);
        QString html;
        qsizetype done = 0;
        for (const QRegularExpressionMatch& word : step_or_word.globalMatch(line)) {
            const QString before = line.sliced(done, word.capturedStart() - done);
            if (Link link = link_for(word, before, named_step)) {
                html += before.toHtmlEscaped() + link_to(std::move(link), word.captured());
                done = word.capturedEnd();
            }
        }
        return html + line.sliced(done).toHtmlEscaped();
    }

    /// Empty unless the word names a step, a line of source, a logged series or a module.
    [[nodiscard]] Link link_for(const QRegularExpressionMatch& word, const QString& before,
                                const QRegularExpressionMatch& named_step) const {
        static const QRegularExpression place(R"(\.\w+:\d+$)");
        static const QRegularExpression before_a_module(R"((layer|block|module|ward of) +$)",
                                                        QRegularExpression::CaseInsensitiveOption);
        SessionView* const view = view_;
        const std::string name = word.captured().toStdString();
        if (word.capturedLength(1) > 0) {
            return [view, step = word.captured(1).toLongLong()] { view->select_step(step); };
        }
        if (word.captured().contains(place)) {
            return [view, name] {
                view->select_place(name);
                emit view->panel_wanted("ops");
            };
        }
        const Results& results = *view->results();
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
