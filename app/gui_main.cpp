// twinrun-gui [FILE…] opens the window. twinrun also starts it offscreen: with `--export
// NAME=VALUE…` to draw a figure, and with `--describe` for `twinrun doctor`.

#include <QApplication>
#include <iostream>

#include "core/base/text.h"
#include "ui/application.h"
#include "ui/figures/figure.h"
#include "ui/main_window.h"

int main(int argc, char** argv) try {
    using namespace twinrun;
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    const bool exports = !arguments.empty() && arguments[0] == "--export";
    const bool describes = arguments == std::vector<std::string>{"--describe"};
    if (exports || describes) {
        ui::silence_platform_warnings();
    }
    int program_name_only = 1;  // Qt must not mistake a file name for one of its own options.
    const QApplication application(program_name_only, argv);
    ui::set_up_application();

    if (describes) {
        std::cout << "Qt: " << qVersion() << '\n';
        return 0;
    }
    if (exports) {
        ui::export_figure(ExportPlan::from_arguments(std::span(arguments).subspan(1)));
        return 0;
    }
    ui::MainWindow window(ui::default_sessions_folder(), ui::default_settings_file());
    window.show();
    if (!arguments.empty()) {
        window.open({arguments.begin(), arguments.end()});
    }
    return QApplication::exec();
} catch (const std::exception& error) {
    std::cerr << twinrun::printable(twinrun::message_of(error)) << '\n';
    return 2;
}
