#include "ui/application.h"

#include <QApplication>
#include <QIcon>
#include <QLoggingCategory>
#include <QPainter>
#include <QStandardPaths>
#include <QSvgRenderer>

#include "core/base/version.h"
#include "ui/qt_text.h"

namespace twinrun::ui {

void set_up_application() {
    QApplication::setApplicationName("twinrun");
    QApplication::setDesktopFileName("twinrun");  // Wayland finds the icon in twinrun.desktop.
    QApplication::setApplicationVersion(to_qt(twinrun_version()));
    // The icon is rendered here, because Qt's plugin for SVG icons may not be installed.
    QPixmap icon(256, 256);
    icon.fill(Qt::transparent);
    QPainter painter(&icon);
    QSvgRenderer(QStringLiteral(":/twinrun.svg")).render(&painter);
    painter.end();
    QApplication::setWindowIcon(icon);
}

void silence_platform_warnings() {
    QLoggingCategory::setFilterRules("*.warning=false");
}

std::filesystem::path default_sessions_folder() {
    return to_path(QStandardPaths::writableLocation(QStandardPaths::AppDataLocation)) / "sessions";
}

std::filesystem::path default_settings_file() {
    return to_path(QStandardPaths::writableLocation(QStandardPaths::AppConfigLocation)) /
           "window.ini";
}

}  // namespace twinrun::ui
