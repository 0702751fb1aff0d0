package dev.varve.connectors.text;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Lists;
import dev.varve.api.CsvDialect;
import dev.varve.api.Varve;
import dev.varve.api.spi.Naming;
import dev.varve.api.spi.Type;
import dev.varve.connectors.storage.StoredFile;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** MySQL's CSV is read as it was written, or refused: never in another way. */
class MySqlFileTest {
    private static List<List<String>> read(String text, int width, char escape, List<BadRecord> bad)
            throws IOException {
        Type.Struct columns = new Type.Struct(IntStream.range(0, width)
                .mapToObj(i -> new Type.Member("c" + i, Type.Scalar.STRING))
                .toList());
        TextOptions options = TextOptions.of(
                Varve.load("f")
                        .dialect(CsvDialect.MYSQL)
                        .escape(String.valueOf(escape))
                        .settings(),
                columns.names(),
                List.of(),
                false);
        List<List<String>> rows = new ArrayList<>();
        try (MySqlFile file = new MySqlFile(
                new StoredFile(URI.create("file:/f.csv"), 1, 0),
                new ByteArrayInputStream(text.getBytes(StandardCharsets.UTF_8)),
                options,
                bad::add)) {
            RecordFile.Cursor cursor = file.rows(columns, Naming.PLAIN);
            for (Object[] row = cursor.next(); row != null; row = cursor.next()) {
                rows.add(Stream.of(row)
                        .limit(width)
                        .map(cell -> Objects.toString(cell, null))
                        .toList());
            }
        }
        return rows;
    }

    private static String written(String cell, char escape) {
        if (cell == null || cell.matches("[1-9]")) {
            return cell == null ? escape + "N" : cell;
        }
        StringBuilder text = new StringBuilder("\"");
        for (char character : Lists.charactersOf(cell)) {
            text.append(
                            character == '"' || character == escape || character == '\n' || character == 0
                                    ? String.valueOf(escape)
                                    : "")
                    .append(character == 0 ? '0' : character);
        }
        return text + "\"";
    }

    @ParameterizedTest
    @ValueSource(chars = {'"', '\\'})
    void randomRowsComeBack(char escape) throws IOException {
        Random random = new Random(escape);
        // Under Cloud SQL's default, only a NUL character can make a text look like whole records.
        String alphabet = escape == '"' ? "N,\"\n\r0\\1" : "N,\"\n\r0\\1\0";
        int refused = 0;
        for (int round = 0; round < 3000; round++) {
            int width = 1 + random.nextInt(4);
            List<List<String>> rows = Stream.generate(() -> Stream.generate(() -> random.nextInt(4) == 0
                                    ? null
                                    : random.ints(random.nextInt(5), 0, alphabet.length())
                                            .mapToObj(i -> alphabet.substring(i, i + 1))
                                            .collect(Collectors.joining()))
                            .limit(width)
                            .toList())
                    .limit(3)
                    .toList();
            String text = rows.stream()
                    .map(row ->
                            row.stream().map(cell -> written(cell, escape)).collect(Collectors.joining(",", "", "\n")))
                    .collect(Collectors.joining());
            List<BadRecord> bad = new ArrayList<>();
            List<List<String>> found = read(text, width, escape, bad);
            if (bad.isEmpty()) {
                assertThat(found).as(text).isEqualTo(rows);
            }
            refused += bad.isEmpty() ? 0 : 1;
        }
        assertThat(refused).isLessThanOrEqualTo(escape == '"' ? 15 : 0);
    }

    @Test
    void whatCannotBeToldIsRefused() throws IOException {
        List<BadRecord> bad = new ArrayList<>();
        assertThat(read("\"N,\"0\",\"N,\"0\"\n1,2\n\"N,\"N,\"a\"0\"\n", 3, '"', bad))
                .containsExactly(Arrays.asList(null, null, "a\0"));
        assertThat(bad)
                .extracting(BadRecord::problem)
                .satisfiesExactly(first -> assertThat(first).contains("two ways"), second -> assertThat(second)
                        .contains("not 3 fields"));
        assertThatThrownBy(() -> read("1,2\n3,4", 2, '"', bad)).hasMessageContaining("/f.csv is cut");
    }
}
