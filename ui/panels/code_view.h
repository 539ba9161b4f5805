#pragma once

#include <QPlainTextEdit>

#include "core/trace/stored_source.h"

namespace twinrun::ui {

/// Read-only code. One line is marked, and kept in the middle.
class CodeView final : public QPlainTextEdit {
public:
    CodeView(const QString& name, QWidget* parent);

    void show_excerpt(const Excerpt& excerpt);
    void show_lines(const QStringList& lines, qsizetype marked_line);

    [[nodiscard]] int height_for(int lines) const;

protected:
    void resizeEvent(QResizeEvent* event) override;
};

}  // namespace twinrun::ui
