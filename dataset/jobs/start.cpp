#include "dataset/jobs/start.h"

#include "dataset/core/predict_protocol.h"
#include "dataset/jobs/hub.h"
#include "dataset/jobs/runs.h"
#include "dataset/jobs/worker.h"

namespace fvrt {

Start Start::find(const Project& project, const TrainOptions& options, const QString& from) {
    const QString name =
        from.isEmpty() ? QString::fromStdString(modelOf(options).pretrained) : from;
    if (name.isEmpty() || name == "scratch")
        return {};
    if (const std::optional<Published> weights = Hub::find(name);
        weights && !QFileInfo::exists(name))
        return {{}, weights, weights->model};
    const QString path = Runs::weightsFile(project, name);
    return {path, {}, parseCard(Worker::ask({"--card", path}).toStdString()).model};
}

QString Start::title() const {
    if (published)
        return QString::fromStdString(published->repository);
    return path.isEmpty() ? path : Runs::modelTitle(path);
}

bool Start::suits(const ModelSpec& target) const {
    return !target.frozen() || (!model.empty() && modelSpec(model).frozen());
}

void Start::requireSuits(const ModelSpec& target) const {
    if (!suits(target))
        throw Error(tr("%1 never trains DINOv2, so it must start from those weights or from a run "
                       "of its own. Choose another start, or a model such as fvrt-detr-n.")
                        .arg(QString::fromStdString(target.name)));
}

bool Start::pretrains(const ModelSpec& target) const {
    if (model.empty() || modelSpec(model).backbone != target.backbone ||
        target.backbone.starts_with("mamba"))
        return false;
    const RunFolder run(toPath(QFileInfo(path).path()));
    return published || !std::filesystem::exists(run.manifestPath()) ||
           run.readManifest().pretrained;
}

} // namespace fvrt
