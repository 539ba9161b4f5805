#include "ui/panels/source_view.h"

#include <QPlainTextEdit>
#include <QTextBlock>

#include "core/plan/run_setup.h"
#include "core/process/programs.h"
#include "core/store/source_lines.h"
#include "ui/colours.h"
#include "ui/layouts.h"
#include "ui/qt_text.h"
#include "ui/session_view.h"
#include "ui/theme.h"

namespace twinrun::ui {
namespace {

class SourceView final : public QWidget {
public:
    explicit SourceView(SessionView& view)
        : view_(&view),
          place_(make_plain_label("source_place", this)),
          text_(new QPlainTextEdit(this)) {
        place_->setWordWrap(false);
        place_->setIndent(6);
        place_->setForegroundRole(QPalette::PlaceholderText);
        text_->setObjectName("source");
        text_->setReadOnly(true);
        text_->setAcceptDrops(false);
        text_->setFont(code_font());
        text_->setFrameShape(QFrame::NoFrame);
        text_->setLineWrapMode(QPlainTextEdit::NoWrap);
        text_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
        text_->document()->setDocumentMargin(1);
        text_->setMinimumHeight(text_->fontMetrics().lineSpacing());
        auto* layout = make_layout<QVBoxLayout>(this, {}, 1);
        layout->addWidget(place_);
        layout->addWidget(text_, 1);
        connect(&view, &SessionView::selection_changed, this, &SourceView::request_lines);
    }

    [[nodiscard]] QSize sizeHint() const override {
        return {200, place_->sizeHint().height() + 3 * text_->fontMetrics().lineSpacing() + 6};
    }

protected:
    void resizeEvent(QResizeEvent* /*event*/) override { text_->centerCursor(); }

private:
    void request_lines() {
        const auto op = view_->op();
        const auto& detail = view_->detail();
        const std::string source = op ? detail->record_of(detail->ops[*op]).site.source.text() : "";
        if (std::exchange(source_, source) == source) {
            return;
        }
        if (source.empty()) {
            view_->reader().forget(&source_);
            show_lines({});
            return;
        }
        const std::vector<std::filesystem::path> folders{
            RunSetup(view_->results()->runs.front().info).folder, view_->path().parent_path(),
            project_folder()};
        const auto stored = view_->results()->stored_lines(source, 30);
        view_->reader().request(
            &source_,
            [source, folders, stored] { return read_source_lines(source, folders, stored); },
            [this](const auto& lines) { show_lines(*lines); });
    }

    void show_lines(const std::optional<SourceLines>& lines) {
        if (!lines) {
            place_->setText(source_.empty() ? ""
                                            : tr("%1 (not on this machine)").arg(to_qt(source_)));
            place_->setToolTip({});
            text_->clear();
            return;
        }
        place_->setText(to_qt(source_));
        place_->setToolTip(lines->file.empty()
                               ? tr("As it was when the program ran.")
                               : plain_tooltip(tr("%1, as it is now.").arg(to_qt(lines->file))));
        QStringList numbered;
        for (const std::string& line : lines->lines) {
            numbered << QString("%1  ").arg(lines->first + numbered.size(), 4) + to_qt(line);
        }
        text_->setPlainText(numbered.join('\n'));
        QTextEdit::ExtraSelection marked{QTextCursor(
            text_->document()->findBlockByNumber(static_cast<int>(lines->marked - lines->first)))};
        marked.format.setBackground(colours::tint(colours::orange, 0.3F));
        marked.format.setProperty(QTextFormat::FullWidthSelection, true);
        text_->setExtraSelections({marked});
        text_->setTextCursor(marked.cursor);
        text_->centerCursor();
    }

    SessionView* view_;
    QLabel* place_;
    QPlainTextEdit* text_;
    std::string source_;
};

}  // namespace

QWidget* make_source_view(SessionView& view) {
    return new SourceView(view);
}

}  // namespace twinrun::ui
