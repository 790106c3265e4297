#include "app/cli/commands.h"
#include "ui/shell/main_window.h"

#include <QApplication>

#include <array>

namespace fvrt {
namespace {

struct Command {
    const char* name;
    const char* syntax;
    const char* summary;
    Exit (*run)(Arguments&);
};

constexpr std::array commands{
    Command{"demo", "DIR [--full]",
            QT_TRANSLATE_NOOP("Cli", "Create the demo project from generated images."), runDemo},
    Command{"check", "DIR",
            QT_TRANSLATE_NOOP("Cli",
                              "Read every image and label and report problems, writing nothing."),
            runCheck},
    Command{"stats", "DIR", QT_TRANSLATE_NOOP("Cli", "Count images and boxes by class and scale."),
            runStats},
    Command{"hints", "DIR",
            QT_TRANSLATE_NOOP("Cli", "List the boxes that may be against the guideline."),
            runHints},
    Command{"classes", "list|add|rename|merge|remove|undo DIR [NAME...]",
            QT_TRANSLATE_NOOP("Cli", "List the classes, or change them throughout the project."),
            runClasses},
    Command{"import", "DIR [SOURCE] [--format yolo|voc|createml]",
            QT_TRANSLATE_NOOP(
                "Cli", "Take in labels from a file or folder, or convert the project's own."),
            runImport},
    Command{"export", "DIR --format yolo|voc|createml|coco|cvat --out PATH",
            QT_TRANSLATE_NOOP("Cli", "Write the finished images and their labels."), runExport},
    Command{"review", "status|join|submit|accept|return|approve DIR [IMAGE...] --as NAME",
            QT_TRANSLATE_NOOP(
                "Cli",
                "Show the review's state or give verdicts, by default on all images that are due."),
            runReview},
    Command{"train", "DIR [--model NAME] [--out RUN] | --resume RUN",
            QT_TRANSLATE_NOOP("Cli", "Train a detector on the finished images."), runTrain},
    Command{"compare", "DIR --models A,B,... --out FOLDER",
            QT_TRANSLATE_NOOP("Cli", "Train several models alike and print the paper's table."),
            runCompare},
    Command{"predict", "DIR --model RUN [--out FILE]",
            QT_TRANSLATE_NOOP("Cli", "Store a model's suggestions, or write its detections."),
            runPredict},
    Command{"eval", "DIR --model RUN | --truth FILE --detections FILE",
            QT_TRANSLATE_NOOP("Cli", "Score a model or a results file by COCO's rules."), runEval},
    Command{"info", "--model NAME [--classes N]",
            QT_TRANSLATE_NOOP("Cli", "Count a model's parameters and GFLOPs."), runInfo},
    Command{"bench", "--model NAME [--classes N] [--size N] [--batch N] [--train]",
            QT_TRANSLATE_NOOP("Cli", "Time a model's predictions or updates, by operator."),
            runBench},
    Command{"devices", "", QT_TRANSLATE_NOOP("Cli", "List the GPUs and their free memory."),
            runDevices}};

QString overview() {
    QStringList lines{Cli::tr("Usage: fvrt [IMAGES [CLASSES [SAVE_DIR]]]   open the window"),
                      Cli::tr("       fvrt COMMAND [--help]                work without one"),
                      QString()};
    for (const Command& command : commands)
        lines.append("  " + QString(command.name).leftJustified(9) + Cli::tr(command.summary));
    return lines.join('\n');
}

Exit runCommand(const Command& command, int& argc, char** argv, const QStringList& words) {
    // Only plotting needs widgets, and it draws them without a display.
    std::unique_ptr<QCoreApplication> application;
    if (command.run == runDemo || !words.filter("--plots").isEmpty()) {
        qputenv("QT_QPA_PLATFORM", "offscreen");
        qputenv("QT_QPA_PLATFORMTHEME", "none");
        application = std::make_unique<QApplication>(argc, argv);
    } else {
        application = std::make_unique<QCoreApplication>(argc, argv);
    }
    QLocale::setDefault(QLocale::c());
    try {
        Arguments arguments(words, command.syntax, Cli::tr(command.summary));
        return command.run(arguments);
    } catch (const Arguments::HelpShown&) {
        return Exit::Done;
    }
}

/// LabelImg's second and third arguments. An empty one is not given.
Opening openingOf(const QStringList& words) {
    Opening opening;
    if (const QString classes = words.value(1); !classes.isEmpty()) {
        if (!QFileInfo(classes).isFile())
            throw UsageError(Cli::tr("The class file %1 does not exist.").arg(classes));
        opening.classFile = QFileInfo(classes).absoluteFilePath();
    }
    if (const QString labels = words.value(2); !labels.isEmpty()) {
        if (!QDir().mkpath(labels))
            throw Error(Cli::tr("The save folder %1 cannot be made.").arg(labels));
        const QFileInfo images(words.first());
        opening.saveFolder = {
            QDir(images.isDir() ? images.filePath() : images.path()).canonicalPath(),
            QDir(labels).canonicalPath()};
    }
    return opening;
}

Exit openWindow(int& argc, char** argv, const QStringList& words) {
    if (words.size() > 3 || (!words.isEmpty() && !QFileInfo::exists(words.first())))
        throw UsageError(
            (QFileInfo::exists(words.first())
                 ? Cli::tr("The window takes a folder or an image, a class file and a save folder.")
                 : Cli::tr("%1 is not a command, a folder or an image.").arg(words.first())) +
            "\n\n" + overview());
    if (qEnvironmentVariableIsEmpty("DISPLAY") && qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") &&
        qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM"))
        throw Error(Cli::tr("There is no display for the window.") + "\n\n" + overview());
    const Opening opening = openingOf(words);
    const QApplication application(argc, argv);
    MainWindow window(words.value(0), opening);
    window.show();
    return static_cast<Exit>(QApplication::exec());
}

Exit run(int& argc, char** argv) {
    QCoreApplication::setOrganizationName("fvrt");
    QCoreApplication::setApplicationName("fvrt");
    QCoreApplication::setApplicationVersion(FVRT_VERSION);
    QStringList words;
    for (int i = 1; i < argc; ++i)
        words.append(QFile::decodeName(argv[i]));
    const QString first = words.value(0);
    for (const Command& command : commands)
        if (first == command.name && (words.size() > 1 || !QFileInfo(first).isDir()))
            return runCommand(command, argc, argv, words);
    if (first == "-h" || first == "--help")
        print(overview());
    else if (first == "--version")
        print(QString("fvrt " FVRT_VERSION));
    else
        return openWindow(argc, argv, words);
    return Exit::Done;
}

} // namespace
} // namespace fvrt

int main(int argc, char** argv) {
    using namespace fvrt;
    try {
        return static_cast<int>(run(argc, argv));
    } catch (const UsageError& error) {
        say(messageOf(error));
        return static_cast<int>(Exit::WrongUsage);
    } catch (const std::exception& error) {
        say(messageOf(error));
        return static_cast<int>(Exit::Failed);
    }
}
