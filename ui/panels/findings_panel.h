#pragma once

class QWidget;

namespace twinrun::ui {

class SessionView;

/// What lies behind the verdict, in words: the fix, the replays, the growth and the other runs.
QWidget* make_findings_panel(SessionView& view);

}  // namespace twinrun::ui
