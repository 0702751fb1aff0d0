package dev.varve.planner.lowering;

import dev.varve.api.spi.SafeNames;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** SQL over one row, cut into words. It tells which columns some SQL names where Spark must not be started, as in a run with nothing to do. */
final class SqlWords {
    private static final Pattern WORD = Pattern.compile(
            "--[^\\n]*|/\\*.*?\\*/|'(?:[^'\\\\]|\\\\.)*+'|\"(?:[^\"\\\\]|\\\\.)*+\"|`(?:[^`]|``)*+`|[\\p{L}\\p{M}\\p{Nd}_]+|::|\\S",
            Pattern.DOTALL);

    /** After these comes a field, a type or a variable. */
    private static final Set<String> BEFORE_OTHER_NAMES = Set.of(".", "as", "::", ":");

    private static final Set<String> TAKING_A_UNIT = Set.of("timestampadd", "timestampdiff", "dateadd", "extract");

    private final String text;
    private final List<MatchResult> words;

    SqlWords(String text) {
        this.text = text;
        this.words = WORD.matcher(text)
                .results()
                .filter(word -> !word.group().startsWith("--") && !word.group().startsWith("/*"))
                .toList();
    }

    /** Whether two texts differ only in spaces, comments, backticks and the case of names. */
    static boolean same(String one, String other) {
        return new SqlWords(one).plain().equals(new SqlWords(other).plain());
    }

    private List<String> plain() {
        return IntStream.range(0, words.size()).mapToObj(this::plain).toList();
    }

    private String plain(int index) {
        if (index < 0 || index >= words.size()) {
            return "";
        }
        return isText(index) ? words.get(index).group() : SafeNames.fold(name(index));
    }

    private String name(int index) {
        String word = words.get(index).group();
        return isQuoted(index) ? word.substring(1, word.length() - 1).replace("``", "`") : word;
    }

    /** The column that it is, if it is no more than a name. */
    Optional<String> column() {
        return words.size() == 1 && mayBeColumn(0) ? Optional.of(name(0)) : Optional.empty();
    }

    /** Whether it may name a column of this name, which is in lower case. */
    boolean names(String column) {
        return IntStream.range(0, words.size()).anyMatch(i -> mayBeColumn(i) && plain(i).equals(column));
    }

    boolean hasVariable() {
        return IntStream.range(0, words.size()).anyMatch(i -> plain(i).equals(":"));
    }

    /** The columns that it names in backticks. */
    List<String> quotedColumns() {
        return IntStream.range(0, words.size())
                .filter(i -> isQuoted(i) && mayBeColumn(i))
                .mapToObj(this::name)
                .toList();
    }

    /** With each name for which there is a column replaced by that column in backticks. Unless {@code bareToo}, only names in backticks are. */
    String naming(Function<String, Optional<String>> columnFor, boolean bareToo) {
        StringBuilder sql = new StringBuilder(text);
        for (int i = words.size() - 1; i >= 0; i--) {
            MatchResult word = words.get(i);
            if (mayBeColumn(i) && (bareToo || isQuoted(i))) {
                columnFor
                        .apply(name(i))
                        .ifPresent(column -> sql.replace(word.start(), word.end(), SafeNames.quote(column)));
            }
        }
        return sql.toString().strip();
    }

    private boolean mayBeColumn(int index) {
        boolean isName = isQuoted(index) || name(index).equals(SafeNames.of(name(index)));
        boolean isUnit =
                isLiteral(index - 1) || (plain(index - 1).equals("(") && TAKING_A_UNIT.contains(plain(index - 2)));
        return isName
                && !isUnit
                && !BEFORE_OTHER_NAMES.contains(plain(index - 1))
                && !plain(index + 1).equals("(")
                && !isText(index + 1);
    }

    private boolean isQuoted(int index) {
        return words.get(index).group().length() > 1 && beginsWith(index, "`");
    }

    private boolean isText(int index) {
        return beginsWith(index, "'\"");
    }

    private boolean isLiteral(int index) {
        return beginsWith(index, "'\"0123456789");
    }

    private boolean beginsWith(int index, String characters) {
        return index >= 0
                && index < words.size()
                && characters.indexOf(words.get(index).group().charAt(0)) >= 0;
    }
}
