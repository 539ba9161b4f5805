#pragma once

class QWidget;

namespace twinrun::ui {

class SessionView;

/// Makes the panel that describes the fix, the replays, the growth and the other runs in words.
QWidget* make_findings_panel(SessionView& view);

}  // namespace twinrun::ui
