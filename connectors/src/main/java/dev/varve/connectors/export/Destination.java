package dev.varve.connectors.export;

import com.google.common.collect.Maps;
import dev.varve.api.Compression;
import dev.varve.api.Format;
import dev.varve.api.Grain;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Fingerprint;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.SafeNames;
import dev.varve.api.spi.Settings;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.shards.FileNames;
import dev.varve.connectors.shards.ShardPattern;
import dev.varve.connectors.storage.Storage;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;

/**
 * The names of an export's files, which all lie in one folder.
 *
 * @param name the files' name, perhaps with date fields and one {@code *}
 */
public record Destination(Path folder, String name, Format format, boolean gzipped) {

    public static Destination of(Storage storage, Path base, String to, Settings extract) {
        String name = to.substring(to.lastIndexOf('/') + 1);
        String folder = to.substring(0, to.length() - name.length());
        Path parent = storage.resolve(base, folder.isEmpty() ? "." : folder);
        if (name.isEmpty()
                || !ShardPattern.of(folder).isLiteral()
                || name.indexOf('*') != name.lastIndexOf('*')
                || storage.status(Storage.child(parent, name))
                        .filter(FileStatus::isDirectory)
                        .isPresent()) {
            throw ErrorCode.INVALID_JOB.failure(
                    to + " does not name the files of one folder",
                    "end with a name such as all.csv, part-*.csv or day_{yyyyMMdd}.csv");
        }
        Format format =
                extract.find(Keys.FORMAT).or(() -> FileNames.format(name)).orElse(Format.CSV);
        boolean gzipped = extract.find(Keys.COMPRESSION)
                .map(Compression.GZIP::equals)
                .orElse(SafeNames.fold(name).endsWith(".gz"));
        if (format == Format.ORC) {
            throw ErrorCode.INVALID_JOB.failure("an extract cannot be orc", "give csv, json, avro or parquet");
        }
        if (format == Format.AVRO && gzipped) {
            throw ErrorCode.INVALID_JOB.failure(
                    "Avro cannot be gzipped", "leave out compression; Avro is compressed with Snappy");
        }
        for (Path outer = parent; outer != null; outer = outer.getParent()) {
            if (TableVersion.existsAt(storage, outer)) {
                throw ErrorCode.INVALID_JOB.failure(
                        to + " lies inside the table " + Storage.display(outer), "export to a folder of its own");
            }
        }
        return new Destination(parent, name, format, gzipped);
    }

    /** The length of the period that has a file, if the name has date fields. */
    public Optional<Grain> grain() {
        return ShardPattern.isDated(name) ? Optional.of(ShardPattern.of(name).grain()) : Optional.empty();
    }

    boolean hasParts() {
        return name.contains("*");
    }

    Path file(Optional<LocalDateTime> period, int part) {
        return Storage.child(
                folder,
                period.map(ShardPattern.of(name)::spell)
                        .orElse(name)
                        .replace("*", String.format(Locale.ROOT, "%012d", part)));
    }

    /** The files that this export, or an earlier one of the same name, could have written. */
    public List<Path> existing(Storage storage) {
        return existing(storage, folder, name);
    }

    public static List<Path> existing(Storage storage, Path folder, String name) {
        return storage.list(folder).stream()
                .filter(FileStatus::isFile)
                .map(FileStatus::getPath)
                .filter(naming(name))
                .toList();
    }

    /** Whether a file's name is one that an export of this name gives. */
    public static Predicate<Path> naming(String name) {
        Pattern pattern = ShardPattern.of(name).withStarAs("[0-9]{12}");
        return file -> pattern.matcher(file.getName()).matches();
    }

    /** The day on which a file's period begins; none unless its name has a date. */
    public Days firstDay(Path file) {
        return grain().flatMap(per -> ShardPattern.of(name).start(file.getName()))
                .map(start -> Days.of(Days.number(start.toLocalDate())))
                .orElse(Days.NONE);
    }

    /** Whether the name of a day's file leads back to that day, as one with a year of two digits may not. */
    public boolean tellsDay(int day) {
        return firstDay(file(Optional.of(Days.date(day).atStartOfDay()), 0)).contains(day);
    }

    /** By the day on which their period begins, a stamp of the names, sizes and times of the files. Those of no real day count as undated. */
    public Map<Integer, String> stampsByDay(Storage storage) {
        Predicate<Path> own = naming(name);
        Map<Integer, List<String>> files = new TreeMap<>();
        for (FileStatus file : storage.list(folder)) {
            if (file.isFile() && own.test(file.getPath())) {
                Days day = firstDay(file.getPath());
                files.computeIfAbsent(day.isEmpty() ? Days.UNDATED : day.first(), unused -> new ArrayList<>())
                        .add(file.getPath().getName() + " " + file.getLen() + " " + file.getModificationTime());
            }
        }
        return new TreeMap<>(Maps.transformValues(files, lines -> Fingerprint.of(lines.stream())));
    }

    @Override
    public String toString() {
        return Storage.display(folder) + "/" + name;
    }
}
