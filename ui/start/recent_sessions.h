#pragma once

#include <QDateTime>
#include <QList>
#include <filesystem>

#include "core/report/answer.h"

class QSettings;

namespace twinrun::ui {

struct OpenSession;

/// A row of the start page's list. It is cached in the settings, so that listing opens no session.
struct RecentSession {
    QString path;
    Tone tone = Tone::neutral;
    QString headline;
    QDateTime written;
    qint64 bytes = 0;
    bool is_windows_own = false;  ///< The window has saved it in its own folder.
};

/// Lists the interrupted recordings in `folder`, then the recent sessions that still exist, latest
/// first, and then the other sessions in `folder`. A file that has changed since it was last open
/// has no verdict.
QList<RecentSession> recent_sessions(QSettings& settings, const std::filesystem::path& folder);

void add_recent_session(QSettings& settings, const OpenSession& session);

}  // namespace twinrun::ui
