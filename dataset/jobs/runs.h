#pragma once

#include "dataset/core/metrics.h"
#include "dataset/core/run_folder.h"
#include "dataset/jobs/progress.h"
#include "dataset/jobs/start.h"

namespace fvrt {

/// What a run will be made from. It no longer needs the project, so another thread can write it.
struct RunPlan {
    QString projectRoot;
    QString folder;
    Start start;
    Manifest manifest;
};

/// A run's scores on its own frozen labels.
struct RunScores {
    QStringList classes;
    Evaluation evaluation;
    bool onTrainingImages = false;
};

/// Making, finding and scoring a project's training runs. Failures throw.
class Runs {
    Q_DECLARE_TR_FUNCTIONS(Runs)
public:
    /// Chooses the images and freezes their labels. If the dataset has no validation images, a
    /// fifth of the new ones is set aside for good. No `folder` means a new one in the project.
    static RunPlan plan(Project& project, const TrainOptions& options, const QString& folder = {},
                        const Start& start = {});
    /// The manifest of such a run.
    static Manifest freeze(Project& project, const TrainOptions& options, const Start& start);
    /// Roughly that manifest, from what is known of the project now. Changes nothing.
    static Manifest preview(const Project& project, const TrainOptions& options, int gpus);

    /// Writes the run folder, after downloading its start if need be. Returns the images left out
    /// as undecodable, or nothing if cancelled.
    static std::optional<std::vector<Problem>> write(RunPlan plan, const Progress& progress);

    /// The project's run folders, newest first.
    static QStringList list(Project& project);

    /// The weights that `model` names: a file, a folder of published weights, a run folder, or one
    /// of the project's runs.
    static QString weightsFile(const Project& project, const QString& model);
    /// What suggestions made with these weights call their model.
    static QString modelTitle(const QString& weightsFile);

    /// What to know before training on so many `images` from scratch; may be empty.
    static QString scratchWarning(const ModelSpec& model, size_t images);
    /// A sentence on what a run trains, and on what.
    static QString describe(const Manifest& manifest);
    static RunScores scores(const RunFolder& run);
};

/// Boxes with their classes as positions in `classes`.
std::vector<Object> objectsOf(const LabelBoxes& boxes, const QStringList& classes);
QStringList toQt(const std::vector<std::string>& names);

} // namespace fvrt
