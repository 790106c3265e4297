// Where labels are saved, bringing them in and out, and deleting images.
#include "ui/annotate/editor_actions.h"

#include "dataset/jobs/importer.h"
#include "dataset/project/trash.h"
#include "ui/annotate/image_list.h"
#include "ui/common/task.h"
#include "ui/dataset/export_dialog.h"

#include <QFileDialog>
#include <QInputDialog>

namespace fvrt {
namespace {

struct FileActions {
    Q_DECLARE_TR_FUNCTIONS(FileActions)
public:
    EditorActions& actions;
    Document& document;
    ImageList& images;

    void addSaving() const;
    void addExchange() const;
    void addDeleting() const;

private:
    Project& project() const { return document.project(); }
    Session& session() const { return document.session(); }
    void setSaveFolder(const QString& folder) const;
    void switchFormat() const;
    void saveAs() const;
    void openLabels() const;
    void import(const QString& source, bool replace) const;
    void deleteImage() const;
    void restore(const Trash::Item& item) const;
};

void FileActions::setSaveFolder(const QString& folder) const {
    QString common =
        project().imageCount() > 0 ? folderOf(project().imageFile(0)) : project().root();
    for (int index = 0; index < project().imageCount(); ++index)
        while (!project().imageFile(index).startsWith(common + '/'))
            common = folderOf(common);
    document.leave();
    runOnProject(&images, project(), tr("Reading the labels…"), [&](Bookkeeper& books) {
        Settings settings = books.settings();
        settings.saveFolder =
            folder.isEmpty() ? SaveFolder() : SaveFolder{common, QDir(folder).canonicalPath()};
        books.setSettings(settings);
    });
    document.forgetSteps();
    actions.updateStates();
    Q_EMIT session().informed(folder.isEmpty()
                                  ? tr("Labels are read and saved with their images.")
                                  : tr("Labels are read and saved in %1.").arg(folder));
}

void FileActions::switchFormat() const {
    const int index = document.index();
    const Format next =
        formats[(static_cast<size_t>(project().formatOf(index)) + 1) % formats.size()];
    project().now([&](Bookkeeper& books) {
        books.refresh();
        Settings settings = books.settings();
        settings.format = next;
        books.setSettings(settings);
        books.convert(index, next);
    });
}

void FileActions::saveAs() const {
    QStringList filters;
    for (const Format format : formats)
        filters.append(QString("%1 (*%2)").arg(formatTitle(format), formatSuffix(format)));
    const Format own = project().formatOf(document.index());
    const QString image = project().imageFile(document.index());
    QString filter = filters[static_cast<int>(own)];
    QString path = QFileDialog::getSaveFileName(&images, tr("Save a copy of this image's labels"),
                                                withoutSuffix(image) + formatSuffix(own),
                                                filters.join(";;"), &filter);
    if (path.isEmpty())
        return;
    const Format format =
        formatOfFile(path).value_or(formats[std::max<qsizetype>(filters.indexOf(filter), 0)]);
    if (!formatOfFile(path)) {
        path += formatSuffix(format);
        if (QFileInfo::exists(path)) // the dialog has not asked about this one
            throw Error(tr("%1 exists. Choose it by its full name to replace it.").arg(path));
    }
    project().now([&](Bookkeeper& books) { books.saveCopy(document.index(), path, format); });
}

void FileActions::openLabels() const {
    const QString image = project().imageFile(document.index());
    QStringList names;
    project().now([&](Bookkeeper& books) { names = books.yoloNames(document.index()); });
    const QString path =
        QFileDialog::getOpenFileName(&images, tr("Take this image's boxes from a file"),
                                     folderOf(image), tr("Labels (*.xml *.txt *.json)"));
    if (path.isEmpty())
        return;
    const FileLabels labels = Importer::labelsIn(path, ImageReader::info(image), names);
    if (!labels.damaged || !labels.boxes.empty())
        document.change(tr("Open Labels"), inheritIdentities(labels.boxes, document.image().boxes,
                                                             newBoxId(), labels.stated));
    if (!labels.remarks.isEmpty())
        Q_EMIT session().failed(nameOf(path) + ": " + labels.remarks.join("; "));
}

void FileActions::addSaving() const {
    actions.add("saveFolder", tr("Change Save Folder…"), Qt::CTRL | Qt::Key_R, {}, [*this] {
        const QString folder = QFileDialog::getExistingDirectory(
            &images, tr("Read and save labels in"), project().root());
        if (!folder.isEmpty())
            setSaveFolder(folder);
    });
    actions.add(
        "noSaveFolder", tr("Save Labels with Their Images"), {},
        [*this] { return !project().overview().settings.saveFolder.labels.isEmpty(); },
        [*this] { setSaveFolder({}); });
    actions.add("openLabels", tr("Open Labels for This Image…"), Qt::CTRL | Qt::SHIFT | Qt::Key_O,
                actions.isEditable(), [*this] { openLabels(); });
    actions.add("save", tr("Save"), Qt::CTRL | Qt::Key_S, actions.isEditable(), [*this] {
        if (!project().reload(document.index()).unsaved)
            Q_EMIT session().informed(tr("Every edit is saved as you make it."));
    });
    actions.add("saveAs", tr("Save Labels As…"), Qt::CTRL | Qt::SHIFT | Qt::Key_S,
                actions.isEditable(), [*this] { saveAs(); });
    QAction* format = actions.add("format", tr("Switch Label Format"), Qt::CTRL | Qt::Key_Y,
                                  actions.isEditable(), [*this] { switchFormat(); });
    QObject::connect(&document, &Document::changed, format, [*this, format] {
        format->setIconText(formatTitle(document.index() < 0
                                            ? project().overview().format
                                            : project().formatOf(document.index())));
    });
}

void FileActions::import(const QString& source, bool replace) const {
    if (source.isEmpty())
        return;
    Importer::Result result;
    runOnProject(&images, project(), tr("Importing…"),
                 [&, author = session().person().name](Bookkeeper& books) {
                     result = Importer(source, books.images()).apply(books, replace, author);
                 });
    if (result.images > 0)
        document.forgetSteps();
    QString text = tr("Images imported: %L1, with %L2 boxes.").arg(result.images).arg(result.boxes);
    if (!result.problems.empty())
        text += ' ' + tr("Problems: %L1, such as %2: %3")
                          .arg(result.problems.size())
                          .arg(nameOf(result.problems[0].file), result.problems[0].message);
    if (result.kept > 0)
        text += ' ' + tr("Images that keep the other boxes they had: %L1.").arg(result.kept);
    Q_EMIT session().informed(text, result.kept > 0 ? tr("Replace those too") : tr("OK"),
                              [*this, source, more = result.kept > 0] {
                                  if (more)
                                      import(source, true);
                              });
}

void FileActions::addExchange() const {
    actions.add("importFile", tr("Import Labels from a File…"), {}, {}, [*this] {
        import(QFileDialog::getOpenFileName(&images, tr("Import labels"), project().root(),
                                            tr("COCO, CVAT, labelme or CreateML (*.json *.xml)")),
               false);
    });
    actions.add("importFolder", tr("Import Labels from a Folder…"), {}, {}, [*this] {
        import(QFileDialog::getExistingDirectory(&images, tr("Import labels"), project().root()),
               false);
    });
    actions.add("export", tr("Export…"), Qt::CTRL | Qt::SHIFT | Qt::Key_E, {}, [*this] {
        document.leave();
        ExportDialog::offer(session(), images.window());
    });
}

void FileActions::restore(const Trash::Item& item) const {
    int index = -1;
    project().now([&](Bookkeeper& books) { index = Trash::restore(books, item); });
    if (index >= 0)
        document.open(index);
    else
        Q_EMIT session().reopeningRequested(project().root() + '/' + item.image);
}

void FileActions::deleteImage() const {
    const int index = document.index();
    const int next = images.neighbour(images.neighbour(1) >= 0 ? 1 : -1);
    document.leave();
    Trash::Item item;
    project().now([&](Bookkeeper& books) { item = Trash::put(books, index); });
    document.open(next);
    images.refilter();
    Q_EMIT session().informed(
        tr("%1 and its labels were moved to the project's trash.").arg(item.image), tr("Undo"),
        [*this, item] { restore(item); });
}

void FileActions::addDeleting() const {
    actions.add("deleteImage", tr("Delete Image"), Qt::CTRL | Qt::SHIFT | Qt::Key_D,
                actions.isOpen(), [*this] { deleteImage(); });
    actions.add("restoreImage", tr("Restore a Deleted Image…"), {}, {}, [*this] {
        const std::vector<Trash::Item> items = Trash::items(project().root());
        QStringList names;
        for (const Trash::Item& item : items)
            names.append(QString("%1. %2").arg(names.size() + 1).arg(item.image));
        if (names.isEmpty())
            return Q_EMIT session().informed(tr("The project's trash is empty."));
        bool chosen = false;
        const QString name = QInputDialog::getItem(&images, tr("Restore a deleted image"),
                                                   tr("Latest first"), names, 0, false, &chosen);
        if (chosen)
            restore(items[names.indexOf(name)]);
    });
}

} // namespace

void addFileActions(EditorActions& actions, Document& document, ImageList& images) {
    const FileActions all{actions, document, images};
    all.addSaving();
    all.addExchange();
    all.addDeleting();
}

} // namespace fvrt
