#include "app/cli/arguments.h"

#include "app/cli/console.h"

namespace fvrt {

Arguments::Arguments(QStringList words, const QString& syntax, const QString& summary)
    : m_words(std::move(words)), m_syntax(tr("Usage: fvrt %1 %2").arg(m_words.first(), syntax)) {
    m_parser.setApplicationDescription(summary);
    m_parser.addOption({{"h", "help"}, tr("Show this help.")});
    flag("json", tr("Print the result as JSON."));
}

void Arguments::flag(const QString& name, const QString& help) {
    m_parser.addOption({name, help});
}

void Arguments::option(const QString& name, const QString& valueName, const QString& help) {
    m_parser.addOption({name, help, valueName});
}

void Arguments::subsetOption() {
    option("subset", "train|val|test", tr("Only the images of this subset."));
}

void Arguments::parse(qsizetype leastWords, qsizetype mostWords) {
    if (!m_parser.parse(m_words))
        throw UsageError(m_parser.errorText() + '\n' + m_syntax);
    if (has("help")) {
        print(m_syntax + '\n' + m_parser.helpText().section('\n', 1).trimmed());
        throw HelpShown();
    }
    if (words().size() < leastWords || words().size() > mostWords)
        throw UsageError(m_syntax);
}

QString Arguments::required(const QString& name) const {
    if (text(name).trimmed().isEmpty())
        throw UsageError(tr("--%1 is required.").arg(name) + '\n' + m_syntax);
    return text(name);
}

double Arguments::number(const QString& name, double fallback) const {
    bool valid = true;
    const double value = has(name) ? text(name).toDouble(&valid) : fallback;
    if (!valid)
        throw UsageError(tr("--%1 takes a number, not “%2”.").arg(name, text(name)));
    return value;
}

int Arguments::number(const QString& name, int fallback) const {
    bool valid = true;
    const int value = has(name) ? text(name).toInt(&valid) : fallback;
    if (!valid)
        throw UsageError(tr("--%1 takes a whole number, not “%2”.").arg(name, text(name)));
    return value;
}

Subset Arguments::subset() const {
    const Subset subset = subsetNamed(text("subset"));
    if (has("subset") && subset == Subset::None)
        throw UsageError(tr("--subset takes train, val or test."));
    return subset;
}

} // namespace fvrt
