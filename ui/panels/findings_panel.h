#pragma once

class QWidget;

namespace twinrun::ui {

class SessionView;

/// Makes the panel with the report's sections, in which names are links.
QWidget* make_findings_panel(SessionView& view);

}  // namespace twinrun::ui
