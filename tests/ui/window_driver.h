#pragma once

#include <qcustomplot.h>

#include <QAbstractItemModelTester>
#include <QAction>
#include <QApplication>
#include <QComboBox>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMimeData>
#include <QPushButton>
#include <QSpinBox>
#include <QTest>

#include "core/workflows/stored_runs.h"
#include "tests/support/fake_run.h"
#include "tests/support/scratch_folder.h"
#include "ui/application.h"
#include "ui/main_window.h"
#include "ui/qt_text.h"

namespace twinrun::test {

/// Makes the process's one QApplication, offscreen, on first use.
struct WithApplication {
    WithApplication() {
        static int argc = 1;
        static std::string name = "test-ui";
        static char* argv = name.data();
        if (QApplication::instance() == nullptr) {
            qputenv("QT_QPA_PLATFORM", "offscreen");
            QStandardPaths::setTestModeEnabled(true);
            ui::silence_platform_warnings();
            new QApplication(argc, &argv);
        }
    }
};

/// Uses the real window as a person does: by mouse, keys and dialogs.
class WindowDriver : public testing::Test {
protected:
    WindowDriver() {
        qputenv("CUDA_VISIBLE_DEVICES", "");
        window.resize(1366, 740);
        window.show();
        wait_until([&] { return window.isActiveWindow(); });
        for (QTreeView* table : window.findChildren<QTreeView*>()) {
            new QAbstractItemModelTester(
                table->model(), QAbstractItemModelTester::FailureReportingMode::Fatal, table);
        }
    }

    template <class Widget>
    Widget* find(const QString& name = {}) {
        const QList<Widget*> all = window.findChildren<Widget*>(name);
        if (all.isEmpty()) {
            throw std::logic_error("The window has no " + name.toStdString());
        }
        // Several forms have fields of the same name, so prefer the one that is visible.
        if constexpr (std::derived_from<Widget, QWidget>) {
            if (const auto shown = std::ranges::find_if(all, &QWidget::isVisible);
                shown != all.end()) {
                return *shown;
            }
        }
        return all.front();
    }

    /// Returns the label's text, or nothing if the label is hidden.
    std::string text_of(const QString& label) {
        return find<QLabel>(label)->isVisible() ? find<QLabel>(label)->text().toStdString() : "";
    }

    void click(const QString& button) {
        QTest::mouseClick(find<QAbstractButton>(button), Qt::LeftButton);
        QApplication::processEvents();
    }

    void choose(const QString& name, const QString& text) {
        auto* const choice = find<QComboBox>(name);
        QTest::keyClick(choice, Qt::Key_Home);
        while (!choice->currentText().startsWith(text) &&
               choice->currentIndex() + 1 < choice->count()) {
            QTest::keyClick(choice, Qt::Key_Down);
        }
        ASSERT_TRUE(choice->currentText().startsWith(text));
    }

    void type_into(const QString& name, const QString& text) {
        auto* const editor = find<QWidget>(name);
        QTest::keyClick(editor, Qt::Key_A, Qt::ControlModifier);
        QTest::keyClicks(editor, text);
    }

    /// Picks a menu item, and answers the file dialog that it opens.
    void pick_file(
        const QString& action, const std::filesystem::path& path,
        const std::function<void()>& fill_in = [] {}) {
        ASSERT_TRUE(find<QAction>(action)->isEnabled());
        find<QAction>(action)->trigger();
        auto* const name = find<QFileDialog>()->findChild<QLineEdit*>("fileNameEdit");
        fill_in();
        name->setText(ui::to_qt(path));
        QTest::keyClick(name, Qt::Key_Enter);
        wait_until([&] { return window.findChild<QFileDialog*>() == nullptr; });
        wait_until_idle();
    }

    void drop(const std::vector<std::filesystem::path>& files) {
        QList<QUrl> urls;
        for (const auto& file : files) {
            urls << QUrl::fromLocalFile(ui::from_path(file));
        }
        QMimeData data;
        data.setUrls(urls);
        QDragEnterEvent enter({9, 9}, Qt::CopyAction | Qt::MoveAction, &data, Qt::LeftButton,
                              Qt::ShiftModifier);
        QDropEvent let_go({9, 9}, Qt::CopyAction | Qt::MoveAction, &data, Qt::LeftButton,
                          Qt::ShiftModifier);
        QApplication::sendEvent(&window, &enter);
        QApplication::sendEvent(&window, &let_go);
        EXPECT_EQ(let_go.dropAction(), Qt::CopyAction);
        wait_until_idle();
    }

    /// The timeout is generous, because its only purpose is to end a test that hangs.
    static void wait_until(const std::function<bool()>& condition) {
        if (!QTest::qWaitFor(condition, 300'000)) {
            throw std::runtime_error("The window never got there.");
        }
    }

    void wait_until_idle() {
        wait_until([&] { return window.is_idle(); });
        QApplication::processEvents();
    }

    /// Presses a key with the focus on the window itself, so that no text field takes it.
    void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) {
        window.activateWindow();
        wait_until([&] { return window.isActiveWindow(); });
        window.setFocus();
        QTest::keyClick(&window, key, modifiers);
        wait_until_idle();
    }

    static void turn_wheel(QWidget* widget, QPointF at, int notches,
                           Qt::KeyboardModifiers modifiers = {}) {
        QWheelEvent wheel(at, at, {}, {0, 120 * notches}, Qt::NoButton, modifiers,
                          Qt::NoScrollPhase, false);
        QApplication::sendEvent(widget, &wheel);
    }

    QCustomPlot* plot(const QString& name) { return find<QCustomPlot>(name); }

    int points_in(const QString& name) {
        return plot(name)->graphCount() == 0 ? 0 : plot(name)->graph(0)->dataCount();
    }

    std::vector<std::string> column_of(const QString& table, int column) {
        const QAbstractItemModel* model = find<QTreeView>(table)->model();
        std::vector<std::string> cells(model->rowCount());
        for (int row = 0; std::string& cell : cells) {
            cell = model->index(row++, column).data().toString().toStdString();
        }
        return cells;
    }

    std::string selected_in(const QString& table, int column) {
        return find<QTreeView>(table)
            ->currentIndex()
            .siblingAtColumn(column)
            .data()
            .toString()
            .toStdString();
    }

    void click_row(const QString& name, int row) {
        auto* const table = find<QTreeView>(name);
        QTest::mouseClick(table->viewport(), Qt::LeftButton, {},
                          table->visualRect(table->model()->index(row, 0)).center());
        wait_until_idle();
    }

    std::filesystem::path save_twins(const FakeRun& a, const FakeRun& b,
                                     const std::string& name = "s.h5") {
        a.write_journal(folder / "a");
        b.write_journal(folder / "b");
        return compare_files({.files = {folder / "a", folder / "b"}, .output = folder / name}, {})
            .session;
    }

    void open_twins(const FakeRun& a, const FakeRun& b, const std::string& name = "s.h5") {
        pick_file("open", save_twins(a, b, name));
    }

    void run_steps(int steps) {
        type_into("steps", QString::number(steps));
        click("run_button");
        wait_until_idle();
    }

    WithApplication application;
    ScratchFolder sessions;
    ScratchFolder folder;
    ui::MainWindow window{sessions.path(), folder / "window.ini"};
};

}  // namespace twinrun::test
