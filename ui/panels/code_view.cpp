#include "ui/panels/code_view.h"

#include <QTextBlock>

#include "ui/colours.h"
#include "ui/qt_text.h"
#include "ui/theme.h"

namespace twinrun::ui {

CodeView::CodeView(const QString& name, QWidget* parent) : QPlainTextEdit(parent) {
    setObjectName(name);
    setReadOnly(true);
    setAcceptDrops(false);
    setFocusPolicy(Qt::ClickFocus);
    setFont(code_font());
    setFrameShape(QFrame::NoFrame);
    setLineWrapMode(QPlainTextEdit::NoWrap);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    document()->setDocumentMargin(1);
    setMinimumHeight(height_for(1));
}

int CodeView::height_for(int lines) const {
    return lines * fontMetrics().lineSpacing() + 3;
}

void CodeView::show_excerpt(const Excerpt& excerpt) {
    QStringList numbered;
    for (const std::string& line : excerpt.lines) {
        numbered << QString("%1  ").arg(excerpt.first + numbered.size(), 4) + to_qt(line);
    }
    show_lines(numbered, excerpt.marked - excerpt.first);
}

void CodeView::show_lines(const QStringList& lines, qsizetype marked_line) {
    setPlainText(lines.join('\n'));
    QTextEdit::ExtraSelection marked{
        QTextCursor(document()->findBlockByNumber(static_cast<int>(marked_line)))};
    marked.format.setBackground(colours::tint(colours::orange, 0.3F));
    marked.format.setProperty(QTextFormat::FullWidthSelection, true);
    setExtraSelections({marked});
    setTextCursor(marked.cursor);
    setToolTip(plain_tooltip(lines.value(marked_line).simplified()));
    centerCursor();
}

void CodeView::resizeEvent(QResizeEvent* event) {
    QPlainTextEdit::resizeEvent(event);
    centerCursor();
}

}  // namespace twinrun::ui
