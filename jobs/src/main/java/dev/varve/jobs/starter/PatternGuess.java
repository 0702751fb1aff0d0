package dev.varve.jobs.starter;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import java.io.IOException;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** Turns a folder of shards, or one shard of many, into their pattern. */
public final class PatternGuess {
    private static final Pattern DAY = Pattern.compile("(?<!\\d)(?:19|20)\\d\\d([-_.]?)[01]\\d\\1[0-3]\\d(?!\\d)");

    private PatternGuess() {}

    /** A pattern stays as it is. */
    public static String of(Configuration hadoop, String given) throws IOException {
        if (given.contains("{")) {
            return given;
        }
        String plain = given.replaceFirst("(?<=.)/+$", "");
        String name = plain.substring(plain.lastIndexOf('/') + 1);
        Path path = new Path(plain);
        FileSystem files = path.getFileSystem(hadoop);
        if (!files.exists(path)) {
            throw new VarveException(
                    ErrorCode.UNKNOWN_SOURCE,
                    "there is no " + given,
                    "give a folder of shards, or a pattern such as 'exports/events_{yyyyMMdd}.csv'");
        }
        if (DAY.matcher(name).find() && files.getFileStatus(path).isFile()) {
            return plain.substring(0, plain.length() - name.length()) + withFields(name);
        }
        return Stream.of(files.listStatus(path))
                .map(entry -> entry.getPath().getName())
                .filter(entry -> !entry.startsWith(".") && DAY.matcher(entry).find())
                .collect(Collectors.groupingBy(PatternGuess::withFields, TreeMap::new, Collectors.counting()))
                .entrySet()
                .stream()
                .max(Map.Entry.comparingByValue())
                .map(commonest -> plain + "/" + commonest.getKey())
                .orElseThrow(() -> new VarveException(
                        ErrorCode.UNKNOWN_SOURCE,
                        "no name in " + given + " has a day that begins with its year",
                        "give a pattern, with the date's fields in braces: 'exports/events_{dd-MM-yyyy}.csv'"));
    }

    private static String withFields(String name) {
        // Google names an export by the moment at which it began.
        return DAY.matcher(name)
                .replaceFirst("{yyyy$1MM$1dd}")
                .replaceFirst("(?<=})([T_])\\d\\d[:_]\\d\\d[:_]\\d\\d(Z|[-_]\\d+)", "$1*");
    }
}
