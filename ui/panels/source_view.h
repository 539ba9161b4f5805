#pragma once

#include <QWidget>

#include "core/store/source_lines.h"

class QLabel;
class QPlainTextEdit;

namespace twinrun::ui {

class SessionView;

/// The lines around the selected op's call, if its file is on this machine.
class SourceView final : public QWidget {
public:
    SourceView(SessionView& view, QWidget* parent);

    [[nodiscard]] QSize sizeHint() const override;

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void request_lines();
    void show_lines(const std::optional<SourceLines>& lines);

    SessionView* view_;
    QLabel* place_;
    QPlainTextEdit* text_;
    std::string source_;
};

}  // namespace twinrun::ui
