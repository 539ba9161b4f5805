#include "ui/panels/source_view.h"

#include "core/plan/run_setup.h"
#include "core/process/programs.h"
#include "core/view/source_lines.h"
#include "ui/layouts.h"
#include "ui/panels/code_view.h"
#include "ui/qt_text.h"
#include "ui/session_view.h"

namespace twinrun::ui {
namespace {

class SourceView final : public QWidget {
public:
    explicit SourceView(SessionView& view)
        : view_(&view),
          place_(make_plain_label("source_place", this)),
          text_(new CodeView("source", this)) {
        place_->setWordWrap(false);
        place_->setIndent(6);
        place_->setForegroundRole(QPalette::PlaceholderText);
        auto* layout = make_layout<QVBoxLayout>(this, {}, 1);
        layout->addWidget(place_);
        layout->addWidget(text_, 1);
        connect(&view, &SessionView::selection_changed, this, &SourceView::request_lines);
    }

    [[nodiscard]] QSize sizeHint() const override {
        return {200, place_->sizeHint().height() + text_->height_for(3)};
    }

private:
    void request_lines() {
        const std::string source = view_->place();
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
        text_->show_excerpt(*lines);
    }

    SessionView* view_;
    QLabel* place_;
    CodeView* text_;
    std::string source_;
};

}  // namespace

QWidget* make_source_view(SessionView& view) {
    return new SourceView(view);
}

}  // namespace twinrun::ui
