#include "ui/panels/findings_panel.h"

#include <QTextBrowser>

#include "core/report/findings.h"
#include "ui/qt_text.h"
#include "ui/session_view.h"

namespace twinrun::ui {
namespace {

QString to_html(const std::vector<Section>& sections) {
    constexpr std::size_t most_lines = 200;
    QString html;
    for (const auto& [title, lines, has_code] : sections) {
        html += "<h4 style='margin-bottom: 0'>" + to_qt(title).toHtmlEscaped() + "</h4>";
        for (const std::string& line : std::span(lines).first(std::min(lines.size(), most_lines))) {
            html += QString(has_code ? "<pre style='margin: 0'>%1</pre>"
                                     : "<p style='margin: 3px 0'>%1</p>")
                        .arg(to_qt(line).toHtmlEscaped());
        }
        if (lines.size() > most_lines) {
            html += QObject::tr("<p>and %1 more</p>").arg(lines.size() - most_lines);
        }
    }
    return html;
}

}  // namespace

QWidget* make_findings_panel(SessionView& view) {
    auto* text = new QTextBrowser;
    text->setObjectName("findings");
    text->setFrameShape(QFrame::NoFrame);
    text->setFocusPolicy(Qt::ClickFocus);
    text->document()->setDocumentMargin(10);
    text->setPlaceholderText(
        QObject::tr("How the difference grew, and what Explain and Fix It find, is told here."));
    QObject::connect(&view, &SessionView::results_changed, text, [&view, text] {
        const bool is_final = view.results() != nullptr && !view.is_live();
        text->setHtml(is_final ? to_html(findings_of(*view.results())) : "");
    });
    return text;
}

}  // namespace twinrun::ui
