package dev.varve.connectors.text;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Naming;
import dev.varve.api.spi.Type;
import dev.varve.api.spi.Words;
import dev.varve.connectors.storage.StoredFile;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.MalformedInputException;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/** A CSV file, read by its own header and separator. */
final class CsvFile extends TextFile {
    private static final int LOOK_AHEAD = 1 << 17;

    private final String delimiter;
    private final CSVParser parser;
    private final Iterator<CSVRecord> records;
    private final List<String> names;

    private final int linesAbove;
    private long line;
    private long emptyRows;
    private long nullRows;
    private long blankLines;
    private long innerBlankLines;
    /** The number of columns, once the header has been read. */
    private int width = -1;

    CsvFile(StoredFile file, InputStream bytes, TextOptions options, Consumer<BadRecord> rejected) throws IOException {
        super(file, bytes, options, rejected);
        int skipped = Objects.requireNonNullElse(options.skipRows(), 0);
        for (int i = 0; i < skipped; i++) {
            text.readLine();
        }
        String start = peek();
        CsvLayout layout = CsvLayout.of(start, options);
        for (int i = 0; i < layout.titleLines(); i++) {
            String title = text.readLine();
            if (title.codePoints().anyMatch(Character::isLetterOrDigit) && !title.startsWith("sep=")) {
                remarks.add(Remark.ofFile(
                        "took " + Words.quote(title) + " for a title above the header; give skipRows to decide"));
            }
        }
        linesAbove = skipped + layout.titleLines();
        delimiter = layout.delimiter();
        parser = CsvLayout.parse(text, delimiter, options);
        records = parser.iterator();
        names = options.header() ? header() : options.columns();
        width = names.size();
        blankLines = 0;
        innerBlankLines = 0;
        if (names.isEmpty() && !options.header()) {
            throw new VarveException(
                    ErrorCode.INVALID_JOB,
                    "CSV without a header needs a schema",
                    "give schema, such as name:STRING,age:INT64");
        }
    }

    private String peek() throws IOException {
        char[] start = new char[LOOK_AHEAD];
        text.mark(LOOK_AHEAD + 1);
        int length = IOUtils.read(text, start);
        text.reset();
        return new String(start, 0, length);
    }

    private List<String> header() throws IOException {
        List<String> cells = nextFilled();
        emptyRows = 0;
        List<String> header = cells == null
                ? List.of()
                : cells.stream()
                        .map(cell -> Objects.toString(cell, "")
                                .replace('\u00a0', ' ')
                                .strip())
                        .toList();
        if (header.stream().anyMatch(name -> name.contains("\0"))) {
            throw new MalformedInputException(1);
        }
        Moments moments = new Moments(options);
        if (options.skipRows() == null
                && !header.isEmpty()
                && (CsvLayout.isNumber(header.get(0))
                        || moments.read(header.get(0), true) != null
                        || header.stream().allMatch(CsvLayout::isNumber))) {
            throw new VarveException(
                    ErrorCode.BAD_DATA,
                    file + ", line " + line + ": the header looks like data: "
                            + Words.quote(String.join(delimiter, header)),
                    "give header: false with a schema; or, if it is a header, skipRows with the number of lines above it");
        }
        return header;
    }

    @Override
    public Type.Struct profile() throws IOException {
        Moments moments = new Moments(options);
        List<Profile> profiles =
                names.stream().map(name -> new Profile(moments)).toList();
        for (List<String> cells = next(); cells != null; cells = next()) {
            for (int i = 0; i < names.size(); i++) {
                if (!isNull(cells.get(i))) {
                    profiles.get(i).add(cells.get(i), options.decimalMark(), delimiter.startsWith(";"));
                }
            }
        }
        if (emptyRows > 0) {
            remarks.add(Remark.ofFile("skipped " + Words.count(emptyRows, "row") + " of nothing but separators"));
        }
        if (width == 1 && innerBlankLines > 0) {
            remarks.add(Remark.ofFile("skipped " + Words.count(innerBlankLines, "blank line")
                    + "; if they are NULLs of its one column, give a schema file"));
        }
        if (nullRows > 0 && options.header()) {
            remarks.add(Remark.ofFile(
                    "kept " + Words.count(nullRows, "empty row") + " as NULLs, since a schema file marks an export"));
        }
        for (int i = 0; i < names.size(); i++) {
            profiles.get(i).remark(List.of(names.get(i))).ifPresent(remarks::add);
        }
        // A separator at the end of each line makes a column without a name or a value.
        int named = width;
        while (named > 0
                && names.get(named - 1).isEmpty()
                && profiles.get(named - 1).type() == Type.Scalar.NULL) {
            named--;
        }
        return new Type.Struct(IntStream.range(0, named)
                .mapToObj(i -> new Type.Member(names.get(i), profiles.get(i).type()))
                .toList());
    }

    @Override
    public Cursor rows(Type.Struct columns, Naming naming) {
        int[] places = places(names, naming, columns);
        Values values = new Values(options);
        return () -> {
            for (List<String> cells = next(); cells != null; cells = next()) {
                try {
                    @Nullable Object[] row = new Object[columns.members().size() + 1];
                    for (int i = 0; i < places.length; i++) {
                        if (places[i] >= 0 && !isNull(cells.get(i))) {
                            Type.Member column = columns.members().get(places[i]);
                            row[places[i]] = values.read(cells.get(i), column.type(), column);
                        }
                    }
                    return complete(row, columns, options);
                } catch (Misfit misfit) {
                    reject(cells, misfit);
                }
            }
            return null;
        };
    }

    private boolean isNull(@Nullable String cell) {
        return cell == null || options.isNullMarker(cell);
    }

    /** The next record that has a field for each name. */
    private @Nullable List<String> next() throws IOException {
        for (List<String> cells = nextFilled(); cells != null; cells = nextFilled()) {
            if (cells.size() < names.size()
                    || (cells.size() > names.size() && !CsvLayout.isBlank(cells.subList(names.size(), cells.size())))) {
                reject(
                        cells,
                        new Misfit("the record has " + Words.count(cells.size(), "field") + " and the "
                                + (options.header() ? "header " : "schema ") + names.size() + ", with "
                                + Words.quote(delimiter) + " as the delimiter and " + linesAbove + " as skipRows"));
            } else if (options.header() && names.size() > 1 && cells.equals(names)) {
                reject(cells, new Misfit("the header is repeated"));
            } else {
                return cells;
            }
        }
        return null;
    }

    private @Nullable List<String> nextFilled() throws IOException {
        try {
            for (line = linesAbove + parser.getCurrentLineNumber() + 1;
                    records.hasNext();
                    line = linesAbove + parser.getCurrentLineNumber() + 1) {
                List<String> cells = Arrays.asList(records.next().values());
                recordEnded();
                boolean blank = CsvLayout.isBlank(cells);
                if (!blank || (cells.size() == width && (options.exported() || hasText(cells)))) {
                    innerBlankLines = blankLines;
                    nullRows += blank && cells.stream().allMatch(Objects::isNull) ? 1 : 0;
                    return cells;
                }
                emptyRows += cells.size() > 1 ? 1 : 0;
                blankLines += cells.size() > 1 ? 0 : 1;
            }
            return null;
        } catch (UncheckedIOException e) {
            throw Objects.requireNonNull(e.getCause());
        }
    }

    /** Whether a row without a visible character has a value all the same. Spaces between separators are padding. */
    private static boolean hasText(List<String> cells) {
        return cells.size() == 1 ? cells.get(0) != null : cells.contains("");
    }

    private void reject(List<String> cells, Misfit misfit) {
        reject(line, misfit, CsvLayout.format(delimiter, options).format(cells.toArray()));
    }
}
