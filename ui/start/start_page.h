#pragma once

#include <QScrollArea>
#include <filesystem>
#include <functional>

#include "ui/start/recent_sessions.h"

class QGridLayout;
class QTreeView;

namespace twinrun::ui {

class TableModel;

/// The first page: a card for each way to begin, and the recent sessions.
class StartPage final : public QScrollArea {
    Q_OBJECT

public:
    enum class Section : std::uint8_t { begin, experiments };

    explicit StartPage(QWidget* parent = nullptr);

    /// Returns the new card, whose object name is "card " followed by the title.
    QWidget* add_card(Section section, const QString& title, const QString& description,
                      const QString& verb, const std::function<void()>& on_click);

    void show_recent(const QList<RecentSession>& sessions);

signals:
    void session_chosen(const std::filesystem::path& path);

private:
    std::array<QGridLayout*, 2> sections_;
    TableModel* recent_model_;
    QTreeView* recent_;
    QWidget* recent_heading_ = nullptr;
};

}  // namespace twinrun::ui
