#pragma once

#include <QBoxLayout>

namespace twinrun::ui {

/// In a window that is less tall than this, the banner and the panels give way to the plots.
constexpr int small_window_height = 640;

/// Makes a QHBoxLayout or a QVBoxLayout. `owner` is null for one that goes inside another layout.
/// With no `spacing`, the style chooses it.
template <class Box>
Box* make_layout(QWidget* owner, const QMargins& margins, int spacing = -1) {
    auto* box = new Box(owner);
    box->setContentsMargins(margins);
    box->setSpacing(spacing);
    return box;
}

}  // namespace twinrun::ui
