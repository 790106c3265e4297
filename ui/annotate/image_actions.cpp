// Going from image to image, and saying how far each has got.
#include "ui/annotate/editor_actions.h"

#include "ui/annotate/history_dialog.h"
#include "ui/annotate/image_list.h"

#include "ui/common/task.h"

#include <QDeadlineTimer>

namespace fvrt {
namespace {

struct ImageActions {
    Q_DECLARE_TR_FUNCTIONS(ImageActions)
public:
    EditorActions& actions;
    Document& document;
    ImageList& images;

    void addSteps() const;
    void addMarks() const;
    void openNextUnlabelled() const;
};

void ImageActions::openNextUnlabelled() const {
    Project& project = document.project();
    const QDeadlineTimer patience(100);
    for (int step = 1; step <= project.imageCount(); ++step) {
        const int index = (document.index() + step) % project.imageCount();
        if (!project.image(index).indexed && patience.hasExpired()) {
            indexWithProgress(&images, project);
            if (!project.image(index).indexed) // cancelled
                return;
        }
        const ImageEntry& image =
            project.image(index).indexed ? project.image(index) : project.reload(index);
        if (index != document.index() && image.status() == Status::Unlabelled &&
            image.lock.isEmpty())
            return document.open(index);
    }
    Q_EMIT document.session().informed(tr("No other image is unlabelled."));
}

void ImageActions::addSteps() const {
    const auto always = [] { return true; };
    const auto step = [*this](int direction) {
        return [*this, direction] {
            if (const int index = images.neighbour(direction); index >= 0)
                document.open(index);
        };
    };
    actions.add("previous", tr("Previous Image"), Qt::Key_A, always, step(-1))->setAutoRepeat(true);
    actions.add("next", tr("Next Image"), Qt::Key_D, always, step(1))->setAutoRepeat(true);
    actions.add("nextUnlabelled", tr("Next Unlabelled Image"), Qt::SHIFT | Qt::Key_D, always,
                [*this] { openNextUnlabelled(); });
    actions.add("findImage", tr("Find an Image"), Qt::Key_Slash, always,
                [*this] { images.setFocus(); });
    actions.add(
        "copyPrevious", tr("Copy Boxes from Previous Image"), Qt::CTRL | Qt::Key_V,
        [*this] { return document.editable() && document.index() > 0; },
        [*this] {
            const int listed = images.neighbour(-1);
            document.copyFrom(listed >= 0 ? listed : document.index() - 1);
        });
}

void ImageActions::addMarks() const {
    actions.addChecked(
        "verify", tr("Verify"), Qt::Key_Space, actions.isEditable(),
        [*this] { return document.image().review.mark() == Mark::Verified; },
        [*this] { document.toggleVerified(); });
    actions.add("noObjects", tr("Mark as Having No Objects"), Qt::Key_X, actions.isEditable(),
                [*this] {
                    document.change(tr("Delete All Boxes"), {});
                    document.mark(Mark::Verified);
                });
    actions.add(
        "unfinished", tr("Mark Unfinished"), Qt::Key_U,
        [*this] {
            const Status status = document.image().status();
            return document.editable() &&
                   (status == Status::Labelled || status == Status::InProgress);
        },
        [*this] { document.mark(Mark::Unfinished); });
    actions.add(
        "history", tr("History…"), Qt::SHIFT | Qt::Key_H,
        [*this] { return document.editable() && !document.image().revision.isEmpty(); },
        [*this] { (new HistoryDialog(document, &images))->open(); });
}

} // namespace

void addImageActions(EditorActions& actions, Document& document, ImageList& images) {
    const ImageActions all{actions, document, images};
    all.addSteps();
    all.addMarks();
}

} // namespace fvrt
