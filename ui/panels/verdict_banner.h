#pragma once

#include "ui/panels/callout.h"

class QLabel;
class QPushButton;

namespace twinrun::ui {

class ChangeBox;
class SessionView;
struct Menus;

/// Shows the verdict in one sentence, followed by its details and what to do next.
class VerdictBanner final : public Callout {
public:
    VerdictBanner(SessionView& view, const Menus& menus, QWidget* parent = nullptr);

    /// Sets the headline for the time when there are no results. If empty, a welcome is shown.
    void set_activity(const QString& activity);

    /// Shows the latest line of output until results arrive, since a run may be slow to start.
    /// Runs that are to be judged up to rounding may differ in their bits while they are live.
    void set_allows_rounding(bool allows) { allows_rounding_ = allows; }

    void set_last_output(const QString& line);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void show_results();
    void show_lines(const QColor& accent, const QString& headline, const QString& detail,
                    const QString& advice = {}, const QString& facts = {});

    SessionView* view_;
    QString activity_;
    QString last_output_;
    QLabel* headline_;
    QLabel* detail_;
    QLabel* advice_;
    QLabel* facts_;
    QLabel* emulated_;
    QPushButton* show_me_;
    ChangeBox* change_;
    bool allows_rounding_ = false;
    bool is_brief_ = false;
};

}  // namespace twinrun::ui
