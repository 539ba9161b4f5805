#pragma once

class QWidget;

namespace twinrun::ui {

class SessionView;

/// Both versions' source where they part, side by side. It hides itself for any other answer.
QWidget* make_sources_strip(SessionView& view);

}  // namespace twinrun::ui
