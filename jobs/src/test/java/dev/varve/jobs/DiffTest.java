package dev.varve.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Maps;
import dev.varve.api.AggregateRecipe;
import dev.varve.api.Capture;
import dev.varve.api.Concealment;
import dev.varve.api.Grain;
import dev.varve.api.Job;
import dev.varve.api.RunOptions;
import dev.varve.api.Varve;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.report.Action;
import dev.varve.api.report.Difference;
import dev.varve.api.report.RunReport;
import dev.varve.jobs.testing.Sandbox;
import dev.varve.runtime.observe.protect.Keyset;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A diff counts what a run would change, and leaves nothing. The oracle compares the tables' rows before and after that run. */
class DiffTest extends Sandbox {
    private static final Map<String, List<String>> KEYS = Map.of(
            "app.events", List.of(),
            "app.kept", List.of(),
            "app.last", List.of("user"),
            "mart.daily", List.of("period", "kind"),
            "mart.users", List.of("user"));

    private boolean copied;

    /** A job with a few knobs, over shards that repeat rows. */
    private final class Shop {
        final Random random;
        int days;
        int least;
        int requests;
        boolean wide;
        boolean nested;
        String user = "user";

        Shop(long seed) {
            random = new Random(seed);
            write("requests/first.csv", "user\n99\n");
            IntStream.range(0, 3).forEach(unused -> export(days++));
        }

        Path export(int day) {
            String rows = IntStream.range(0, 8 + random.nextInt(4))
                    .mapToObj(i -> "%d,%s,%d\n"
                            .formatted(
                                    random.nextInt(7), List.of("a", "b", "").get(random.nextInt(3)), random.nextInt(4)))
                    .collect(Collectors.joining());
            return write("e_2026030" + (day + 1) + ".csv", "user,kind,n\n" + rows);
        }

        void change() {
            switch (random.nextInt(7)) {
                case 0 -> export(days < 9 ? days++ : days - 1);
                case 1 -> export(1 + random.nextInt(days - 1));
                case 2 -> least = (least + 1 + random.nextInt(2)) % 3;
                case 3 -> wide = !wide;
                case 4 -> nested = !nested;
                case 5 -> write("requests/" + requests++ + ".csv", "user\n" + random.nextInt(9) + "\n");
                default -> user = user.equals("user") ? "user % 3" : "user";
            }
        }

        Job job() {
            AggregateRecipe daily =
                    Varve.aggregate("app.kept").per(Grain.DAY).by("kind").measure("n", Varve.sum("n"));
            return DiffTest.this
                    .job(
                            "app.events",
                            Varve.migrate("e_{yyyyMMdd}.csv")
                                    .erase(Varve.erase("requests/*.csv").key("user")))
                    .table(
                            "app.kept",
                            Varve.select("app.events")
                                    .where("n >= " + least)
                                    .column("user", user)
                                    .column("kind", "kind")
                                    .column("n", "n")
                                    .column("more", nested ? "array(map(n, user))" : "array(map(n, n))"))
                    .table(
                            "app.last",
                            Varve.latest("app.events")
                                    .of(Capture.CHANGES)
                                    .key("user")
                                    .order("shard_date", "n", "kind")
                                    .where("n >= " + least))
                    .table(
                            "mart.daily",
                            (wide ? daily.measure("rows", Varve.count("*")) : daily)
                                    .extract(Varve.extract("out/daily.csv").overwrite()))
                    .table(
                            "mart.users",
                            Varve.sql("select user, avg(n) as mean from app.kept group by 1")
                                    .check(Varve.unique("user")));
        }
    }

    private List<Map<String, String>> rowsOf(String table) {
        return read(table).collectAsList().stream()
                .map(row -> Stream.of(row.schema().fieldNames())
                        .collect(Collectors.toMap(name -> name, name -> String.valueOf(row.<Object>getAs(name)))))
                .toList();
    }

    /** The rows added, removed and changed, in the columns that both have. */
    private static List<Long> compared(
            List<Map<String, String>> before, List<Map<String, String>> after, List<String> key) {
        List<Map<String, String>> gone = new ArrayList<>();
        List<Map<String, String>> came = new ArrayList<>();
        before.forEach(row -> gone.add(
                Maps.filterKeys(row, name -> after.isEmpty() || after.get(0).containsKey(name))));
        for (Map<String, String> row : after) {
            Map<String, String> shared = Maps.filterKeys(
                    row, name -> before.isEmpty() || before.get(0).containsKey(name));
            if (!gone.remove(shared)) {
                came.add(shared);
            }
        }
        long changed = came.stream()
                .filter(row -> !key.isEmpty()
                        && gone.stream().anyMatch(old -> key.stream()
                                .allMatch(name -> old.get(name).equals(row.get(name)))))
                .count();
        return List.of(came.size() - changed, gone.size() - changed, changed);
    }

    private static List<Long> counts(RunReport diff, String table) {
        Difference found = diff.table(table).difference().orElseThrow();
        return List.of(found.added(), found.removed(), found.changed());
    }

    /** Each file and folder, with its size and time. */
    private List<String> everything() {
        return files(folder, ".*").stream()
                .map(file -> file + " " + file.toFile().length() + " "
                        + file.toFile().lastModified())
                .toList();
    }

    /** The scratch folders with a copy of one of this test's tables. Those of other tests come and go meanwhile. */
    private Stream<File> scratches() {
        return entries(new File(System.getProperty("java.io.tmpdir")))
                .filter(scratch -> scratch.getName().startsWith("varve-scratch-")
                        && entries(scratch).anyMatch(this::isCopy));
    }

    private static Stream<File> entries(File parent) {
        return Stream.ofNullable(parent.listFiles()).flatMap(Stream::of);
    }

    private boolean isCopy(File table) {
        try {
            return Files.readString(table.toPath().resolve("_origin"))
                    .contains(folder.getParent().getFileName().toString());
        } catch (IOException none) {
            return false;
        }
    }

    private RunReport diff(Job job, RunOptions options) {
        List<String> before = everything();
        Set<File> used = new HashSet<>();
        try {
            return engine().progress((table, stage) -> scratches().forEach(used::add))
                    .diff(job, options);
        } finally {
            assertThat(everything()).isEqualTo(before);
            assertThat(used).noneMatch(File::exists);
            copied |= !used.isEmpty();
        }
    }

    /** {@code -Dvarve.changes=N} goes on for longer, and {@code -Dvarve.seed} takes another way. */
    @Test
    void countsEqualTheRealRuns() {
        Shop shop = new Shop(Long.getLong("varve.seed", 1));
        engine().run(shop.job());
        // From here on the table is the only copy of this day.
        delete(folder.resolve("e_20260301.csv"));
        long differences = 0;
        for (int round = 0; round < Integer.getInteger("varve.changes", 1); round++) {
            IntStream.range(0, round == 0 ? 5 : 1 + shop.random.nextInt(2)).forEach(unused -> shop.change());
            Map<String, List<Map<String, String>>> before = Maps.toMap(KEYS.keySet(), this::rowsOf);
            RunReport diff = diff(shop.job(), Varve.options());
            RunReport run = engine().run(shop.job());
            for (String table : KEYS.keySet()) {
                assertThat(counts(diff, table))
                        .as("%s in round %d%n%s", table, round, diff)
                        .isEqualTo(compared(before.get(table), rowsOf(table), KEYS.get(table)));
                assertThat(diff.table(table).replaced())
                        .as("the days that %s computes", table)
                        .isEqualTo(run.table(table).replaced());
                differences +=
                        counts(diff, table).stream().mapToLong(Long::longValue).sum();
            }
        }
        assertThat(differences).isPositive();
        assertThat(copied).isTrue();
    }

    @Test
    void daysWhoseSourceHasExpiredAreNotCountedAsRemoved() {
        write("e_20260301.csv", "n\n1\n");
        write("e_20261130.csv", "n\n2\n");
        Job job = job(
                        "app.events",
                        Varve.migrate("e_{yyyyMMdd}.csv").layout(Varve.layout().expire(Varve.days(30))))
                .table(
                        "mart.daily",
                        Varve.aggregate("app.events").per(Grain.DAY).measure("n", Varve.sum("n")));
        engine().run(job);
        engine().maintain("app.events", Varve.options());
        write("e_20261130.csv", "n\n2\n3\n");
        RunReport diff = diff(job, Varve.options());
        assertThat(counts(diff, "app.events")).containsExactly(1L, 0L, 0L);
        assertThat(counts(diff, "mart.daily")).containsExactly(0L, 0L, 1L);
    }

    @Test
    void saysHowManyRowsItDoesNotShow() {
        String before =
                write("before.csv", "id,n\n1,0\n2,0\n3,0\n4,0\n5,0\n6,0\n").toString();
        String after = write("after.csv", "id,n\n1,1\n2,1\n3,1\n4,1\n5,1\n").toString();

        assertThat(varve("diff", before, after, "--key", "id").ok().out())
                .contains("0 rows added, 1 removed, 5 changed", "|becomes|3 ", "|removed|6 ", "and 2 other rows")
                .doesNotContain("|becomes|4 ");
    }

    @Test
    void twoSourcesDifferByKeyInTheFieldsThatBothHave() {
        sql("""
                select id, named_struct('a', a) as s, cast(x as double) as x, cast(m as decimal(9, 2)) as m, 1 as old
                from values (1, 'p', 0.3, 10), (2, 'p', 1, 1), (3, 'p', 1, 1), (3, 'p', 1, 1), (null, 'p', 1, 1) t(id, a, x, m)""")
                .write()
                .parquet(folder.resolve("a").toString());
        sql("""
                select id, named_struct('b', 1, 'a', a) as s, x, m
                from values (1, 'p', 0.1d + 0.2d, 10), (2, 'q', 1, 1), (3, 'p', 1, 1), (null, 'p', 1, 1), (4, 'p', 1, 1) t(id, a, x, m)""")
                .write()
                .parquet(folder.resolve("b").toString());
        JsonNode table = varve(
                        "diff",
                        folder.resolve("a").toString(),
                        folder.resolve("b").toString(),
                        "--key",
                        "id",
                        "--json")
                .ok()
                .json()
                .at("/tables/0");
        assertThat(Stream.of("added", "removed", "changed")
                        .map(count -> table.get(count).asInt()))
                .containsExactly(1, 1, 1);
        assertThat(table.get("columns").toString())
                .contains("\"added\":[\"s.b int\"]", "\"removed\":[\"old\"]", "m from decimal(9,2) to int");
        assertThat(warehouse()).doesNotExist();
    }

    @Test
    void showsNoProtectedValueAndLeavesNothingWhenItFails() throws IOException {
        write("users.csv", "id,email\n1,ann@example.com\n");
        Job clear = job("app.users", Varve.load("users.csv"));
        engine().run(clear);
        Keyset.create(folder.resolve("keyset"));
        System.setProperty("DIFF_KEYSET", folder.resolve("keyset").toString());
        try {
            Job job = job(
                            "app.users",
                            Varve.load("users.csv")
                                    .protect(Varve.protect("DIFF_KEYSET").column("email", Concealment.PSEUDONYM)))
                    .table("app.few", Varve.select("app.users").check(Varve.minRows(2)));
            RunReport diff = failure(
                            ErrorCode.CHECK_FAILED,
                            () -> diff(
                                    job,
                                    Varve.options()
                                            .report(folder.resolveSibling("diff.html")
                                                    .toString())))
                    .report()
                    .orElseThrow();
            assertThat(counts(diff, "app.users")).containsExactly(1L, 1L, 0L);
            assertThat(diff.table("app.few").difference()).isEmpty();
            assertThat(diff.json() + text(folder.resolveSibling("diff.html")))
                    .contains("Rows: 1 added")
                    .doesNotContain("ann@");

            engine().run(job, Varve.options().select("app.users"));
            assertThat(engine().diff("app.users@v0", "app.users", List.of("id"), Varve.options())
                            .toString())
                    .contains("1 changed", "(protected)")
                    .doesNotContain("ann@");
        } finally {
            System.clearProperty("DIFF_KEYSET");
        }
    }

    @Test
    void followsViewsDatedTablesAndRenamesAndComparesATrialWithProduction() {
        write("e_20260301.csv", "n\n1\n2\n");
        Job job = job("app.events", Varve.migrate("e_{yyyyMMdd}.csv"))
                .table("app.big", Varve.view("select n from app.events where n > 1"))
                .table("old.e_{yyyyMMdd}", Varve.select("app.events"));
        engine().run(job);
        write("e_20260302.csv", "n\n1\n3\n4\n");
        RunReport diff = diff(job.table("mart.n", Varve.sql("select count(*) as n from `old.e_*`")), Varve.options());
        assertThat(counts(diff, "app.big")).containsExactly(2L, 0L, 0L);
        assertThat(counts(diff, "old.e_{yyyyMMdd}")).containsExactly(3L, 0L, 0L);
        assertThat(diff.table("mart.n").action()).isEqualTo(Action.SKIPPED);

        Job renamed = job("raw.events", Varve.migrate("e_{yyyyMMdd}.csv").formerly("app.events"));
        assertThat(counts(diff(renamed, Varve.options()), "raw.events")).containsExactly(3L, 0L, 0L);

        Job hiding = job(
                "mart.hidden",
                Varve.sql("select * from identifier(concat('csv.`', '"
                        + write("../plain.csv", "n\n1\n").normalize() + "', '`'))"));
        assertThat(diff(hiding, Varve.options()).table("mart.hidden").action()).isEqualTo(Action.SKIPPED);

        RunReport trial = engine().warehouse(folder.resolve("mine").toString())
                .diff(job, Varve.options().defer(warehouse().toString()).select("app.events+"));
        assertThat(counts(trial, "app.events")).containsExactly(3L, 0L, 0L);
        assertThat(counts(trial, "app.big")).containsExactly(2L, 0L, 0L);
        assertThat(folder.resolve("mine")).doesNotExist();
    }

    @Test
    void skipsThePatternsThatARenameLeavesOrJoins() {
        write("a.csv", "n\n1\n");
        engine().run(job("app.a_1", Varve.load("a.csv")));
        RunReport diff = diff(
                job("app.b_1", Varve.load("a.csv").formerly("app.a_1"))
                        .table("mart.left", Varve.sql("select n from `app.a_*`"))
                        .table("mart.joined", Varve.sql("select n from `app.b_*`")),
                Varve.options());
        assertThat(Stream.of("mart.left", "mart.joined")
                        .map(table -> diff.table(table).action()))
                .containsOnly(Action.SKIPPED);
    }

    @Test
    void refusesToOrderDoubtfulTextAsARunDoes() {
        write("e_20260301.csv", "n\n9\n10\nn/a\n4\n");
        Job job = job("app.e", Varve.migrate("e_{yyyyMMdd}.csv"))
                .table("mart.top", Varve.sql("select max(n) as n from app.e"));
        assertThat(failure(ErrorCode.AMBIGUOUS_DATA, () -> diff(job, Varve.options()))
                        .problem())
                .contains("n of app.e is text");
    }

    private Job countedBy(String column) {
        return job(
                        "app.users",
                        Varve.load("users.csv")
                                .erase(Varve.erase("requests.csv").key("user")))
                .table("mart.n", Varve.sql("select " + column + " as who, count(*) as n from app.users group by 1"));
    }

    @Test
    void showsNoFormerKeysOnThePageAndNobodyWhoAskedToBeErased() {
        write("users.csv", "user,country\nann@x,Peru\nbob@x,Chad\n");
        write("requests.csv", "user\nnobody\n");
        engine().run(countedBy("user"));
        Path page = folder.resolveSibling("keys.html");
        assertThat(diff(countedBy("country"), Varve.options().report(page.toString()))
                        .toString())
                .contains("ann@x");
        assertThat(text(page))
                .contains("Peru", "Its earlier rows are not shown")
                .doesNotContain("ann@x");

        write("requests.csv", "user\nnobody\nann@x\n");
        RunReport erasing = diff(countedBy("user"), Varve.options());
        assertThat(counts(erasing, "mart.n")).containsExactly(0L, 1L, 0L);
        assertThat(erasing + erasing.json()).doesNotContain("ann@x");
    }
}
