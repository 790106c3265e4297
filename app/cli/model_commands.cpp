#include "app/cli/commands.h"

#include "dataset/jobs/worker.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QLocale>

namespace fvrt {
namespace {

constexpr int operatorsShown = 12;

void declareModel(Arguments& arguments) {
    arguments.option(
        "model", "NAME",
        Cli::tr("%1, or a pair such as mamba-t+pa-fpn.").arg(toQt(modelNames()).join(", ")));
    arguments.option("classes", "N", Cli::tr("The number of classes; 40 by default."));
    arguments.option("size", "N", Cli::tr("The input's side; 640 by default."));
}

QJsonObject askAboutModel(const Arguments& arguments, const QString& job,
                          const QStringList& more = {}) {
    const QString model = arguments.required("model");
    const TrainOptions options = readOptions(arguments, {"model", "size"});
    const int classes = arguments.number("classes", 40);
    if (classes < 1 || classes > 10000)
        throw UsageError(Cli::tr("--classes must lie between 1 and 10000."));
    const QStringList words{job,         model,
                            "--classes", QString::number(classes),
                            "--size",    QString::number(options.size > 0 ? options.size : 640)};
    return QJsonDocument::fromJson(Worker::ask(words + more)).object();
}

QList<QStringList> costRows(const QJsonObject& answer) {
    return {
        {Cli::tr("Parameters"), QString::number(answer["parameters"].toInteger())},
        {Cli::tr("GFLOPs at %1 pixels").arg(answer["size"].toInt()), rounded(answer["gflops"])}};
}

} // namespace

Exit runInfo(Arguments& arguments) {
    declareModel(arguments);
    arguments.parse(0, 0);
    const QJsonObject answer = askAboutModel(arguments, "--info");
    if (arguments.json())
        print(answer);
    else
        printTable(costRows(answer));
    return Exit::Done;
}

Exit runBench(Arguments& arguments) {
    declareModel(arguments);
    arguments.option("batch", "N", Cli::tr("Images at a time; 1 by default."));
    arguments.flag("train", Cli::tr("Time training updates instead of predictions."));
    declareDevice(arguments);
    arguments.parse(0, 0);
    const TrainOptions options = readOptions(arguments, {"batch"});
    QStringList more = deviceWords(arguments)
                       << "--batch" << QString::number(std::max(options.batch, 1));
    if (arguments.has("train"))
        more << "--train";
    QJsonObject answer = askAboutModel(arguments, "--bench", more);
    if (const QString notice = answer.take("notice").toString(); !notice.isEmpty())
        say(notice);
    if (arguments.json()) {
        print(answer);
        return Exit::Done;
    }
    printTable(costRows(answer) +
               QList<QStringList>{{Cli::tr("Device"), answer["device"].toString()},
                                  {Cli::tr("Latency, ms"), rounded(answer["latency_ms"])},
                                  {Cli::tr("Images a second"), rounded(answer["fps"])},
                                  {Cli::tr("Peak memory"),
                                   QLocale().formattedDataSize(answer["peak_bytes"].toInteger(), 1,
                                                               QLocale::DataSizeSIFormat)}});
    QList<QStringList> rows{{Cli::tr("Operator"), Cli::tr("Calls"), Cli::tr("ms")}};
    const QJsonArray operators = answer["operators"].toArray();
    for (int i = 0; i < std::min<qsizetype>(operators.size(), operatorsShown); ++i)
        rows.append({operators[i]["name"].toString(),
                     QString::number(operators[i]["calls"].toInt()), rounded(operators[i]["ms"])});
    print(QString());
    printTable(rows);
    return Exit::Done;
}

Exit runDevices(Arguments& arguments) {
    arguments.parse(0, 0);
    const DeviceList devices = Worker::devices();
    if (!devices.fault.empty())
        say(QString::fromStdString(devices.fault));
    QJsonArray gpus;
    QStringList lines{Cli::tr("cpu: the processor")};
    for (const GpuInfo& gpu : devices.gpus) {
        gpus.append(QJsonObject{{"index", gpu.index},
                                {"name", QString::fromStdString(gpu.name)},
                                {"free_bytes", qint64{gpu.freeBytes}},
                                {"total_bytes", qint64{gpu.totalBytes}}});
        lines.append(QString("%1: %2").arg(gpu.index).arg(Worker::describe(gpu)));
    }
    if (arguments.json())
        print({{"gpus", gpus}});
    else
        print(lines.join('\n'));
    return Exit::Done;
}

} // namespace fvrt
