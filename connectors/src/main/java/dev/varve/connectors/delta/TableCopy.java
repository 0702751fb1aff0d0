package dev.varve.connectors.delta;

import dev.varve.connectors.storage.Scratch;
import dev.varve.connectors.storage.Storage;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;

/**
 * A copy of a Delta table in a {@link Scratch}, without its rows. It has the table's own log, so its id, its versions and the
 * names of its files are the same, and what was computed from the table can be refreshed from the copy. Varve reads the files
 * that it lacks from the table, and writes only into the copy.
 */
public final class TableCopy {
    private static final String ORIGIN = "_origin";
    private static final Pattern VERSION = Pattern.compile("\\d{20}");

    private TableCopy() {}

    public static void make(Storage storage, TableVersion table, Path copy) {
        // Others may commit meanwhile. A checksum is always optional, and other files beside the log only point into
        // it.
        for (FileStatus entry : storage.list(new Path(table.location(), TableVersion.LOG))) {
            Matcher version = VERSION.matcher(entry.getPath().getName());
            if (entry.isDirectory() || (version.lookingAt() && Long.parseLong(version.group()) <= table.version())) {
                copy(storage, entry, new Path(copy, TableVersion.LOG));
            }
        }
        if (table.files().stream().anyMatch(file -> file.deletions() != null)) {
            filesIn(storage, table.location())
                    .filter(file -> file.getPath().getName().startsWith("deletion_vector_"))
                    .forEach(file -> copy(
                            storage,
                            file,
                            file.getPath().depth() == table.location().depth() + 1
                                    ? copy
                                    : Storage.child(
                                            copy, file.getPath().getParent().getName())));
        }
        storage.write(
                new Path(copy, ORIGIN), table.location().toUri().toString().getBytes(StandardCharsets.UTF_8));
    }

    /** Copies a file or a folder into another. Files keep their times, by which Delta dates commits. */
    public static void copy(Storage storage, FileStatus entry, Path folder) {
        Path to = Storage.child(folder, entry.getPath().getName());
        if (entry.isDirectory()) {
            storage.list(entry.getPath()).forEach(inner -> copy(storage, inner, to));
            return;
        }
        storage.checkWritable(to);
        storage.at(to, files -> {
            FileSystem plain = files instanceof LocalFileSystem local ? local.getRaw() : files;
            try (InputStream in = entry.getPath()
                            .getFileSystem(storage.configuration())
                            .open(entry.getPath());
                    OutputStream out = plain.create(to, true)) {
                in.transferTo(out);
            }
            plain.setTimes(to, entry.getModificationTime(), -1);
            return true;
        });
    }

    /** A table's files, of which those that a copy lacks know where they lie. */
    static List<DataFile> located(Storage storage, Path table, List<DataFile> files) {
        if (!Scratch.holds(table) || storage.status(new Path(table, ORIGIN)).isEmpty()) {
            return files;
        }
        Path origin = new Path(URI.create(new String(storage.read(new Path(table, ORIGIN)), StandardCharsets.UTF_8)));
        Set<Path> own = filesIn(storage, table).map(FileStatus::getPath).collect(Collectors.toSet());
        return files.stream()
                .map(file -> own.contains(file.in(table).path()) ? file : file.from(origin))
                .toList();
    }

    /** At any depth, but for hidden ones. A partition's folder may begin with _ too. */
    private static Stream<FileStatus> filesIn(Storage storage, Path folder) {
        return storage.list(folder).stream()
                .filter(entry -> !entry.getPath().getName().matches("_[^=]*"))
                .flatMap(entry -> entry.isDirectory() ? filesIn(storage, entry.getPath()) : Stream.of(entry));
    }
}
