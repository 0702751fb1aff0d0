package dev.varve.jobs.privacy;

import dev.varve.api.report.Action;
import dev.varve.api.report.RunReport;
import dev.varve.api.report.TableReport;
import dev.varve.jobs.testing.Sandbox;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;

/** A sandbox with shards of a few people's events, of which the tests keep their own list. */
abstract class People extends Sandbox {
    static final String ZED = "zz_erased_77";

    /** Names the keyset. It is a system property, and tests run side by side. */
    final String variable = "KEYSET_" + UUID.randomUUID();

    record Event(int day, String user, int cents) {}

    final List<Event> events = new ArrayList<>();

    @AfterEach
    void forgetKeyset() {
        System.clearProperty(variable);
    }

    /** Writes the shard of a day in March, with a row for each user. */
    Path shard(int day, String... users) {
        events.removeIf(event -> event.day() == day);
        List<Event> rows = IntStream.range(0, users.length)
                .mapToObj(i -> new Event(day, users[i], day * 10 + i))
                .toList();
        events.addAll(rows);
        return write(
                String.format(Locale.ROOT, "shards/events_202603%02d.csv", day),
                rows.stream()
                        .map(event -> event.user() + "," + event.cents() + "\n")
                        .collect(Collectors.joining("", "user_id,cents\n", "")));
    }

    void requests(String... users) {
        write(
                "requests.csv",
                Stream.of(users).map(user -> user + "\n").collect(Collectors.joining("", "user_id\n", "")));
    }

    /** Each user's cents, but for those of some. */
    List<String> spentWithout(String... erased) {
        return events.stream()
                .filter(event -> !List.of(erased).contains(event.user()))
                .collect(Collectors.groupingBy(Event::user, TreeMap::new, Collectors.summingInt(Event::cents)))
                .entrySet()
                .stream()
                .map(user -> user.getKey() + " " + user.getValue())
                .toList();
    }

    List<String> spent(String table) {
        return query("select user_id, sum(cents) from " + table + " group by 1 order by 1");
    }

    /** Makes a keyset, and has {@link #variable} name it. */
    String newKeyset(String name) {
        String file = folder.resolve(name).toString();
        varve("keyset", file).ok();
        System.setProperty(variable, file);
        return file;
    }

    List<Path> traces(String... texts) {
        return ByteSearch.find(List.of(warehouse(), folder.resolve("out"), cache()), texts);
    }

    static List<Action> actions(RunReport report) {
        return report.tables().stream().map(TableReport::action).distinct().toList();
    }
}
