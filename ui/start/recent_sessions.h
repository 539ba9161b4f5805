#pragma once

#include <QDateTime>
#include <QList>
#include <filesystem>

class QSettings;

namespace twinrun::ui {

struct OpenSession;

/// What the start page says of a session, kept so that listing it opens no file.
struct RecentSession {
    QString path;
    QString verdict;  ///< As in the JSON report; empty for one run.
    QString headline;
    QDateTime written;
    qint64 bytes = 0;
};

/// The latest first, without those that are gone. A file that has changed since has no verdict.
/// Recordings in `folder` that were cut off lead the list.
QList<RecentSession> recent_sessions(QSettings& settings, const std::filesystem::path& folder);

void remember(QSettings& settings, const OpenSession& session);

}  // namespace twinrun::ui
