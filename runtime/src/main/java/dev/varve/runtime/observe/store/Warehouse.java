package dev.varve.runtime.observe.store;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Fingerprint;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.shards.FileLister;
import dev.varve.connectors.shards.FileNames;
import dev.varve.connectors.shards.Shard;
import dev.varve.connectors.shards.ShardPattern;
import dev.varve.connectors.storage.Storage;
import dev.varve.planner.layout.Partitions;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;

/** Where named tables live: {@code app.events} is the folder {@code app/events}. No name can lead outside it. */
public record Warehouse(Storage storage, Path root) {
    private static final Pattern PART = Pattern.compile("[\\p{L}\\p{N}][\\p{L}\\p{M}\\p{N}_-]*");

    /** The folder of a table, given by its name here or by a path from {@code base}. */
    public Path locate(String name, Path base) {
        if (FileNames.isPath(name)) {
            return storage.resolve(base, name);
        }
        if (!isName(name)) {
            throw ErrorCode.INVALID_JOB.failure(
                    "\"" + name + "\" is no table name",
                    "give two parts of letters, digits and _, such as app.events; or a path with a /");
        }
        return new Path(root, name.replace('.', '/'));
    }

    /** A folder for what the tables of a dated name share, such as their lock. It lies beside them. */
    public Path locateShards(String pattern, Path base) {
        Path unused = locate(ShardPattern.of(pattern).spell(Partitions.FIRST), base);
        return new Path(
                storage.resolve(base, ShardPattern.of(pathOf(pattern)).folder() + "."),
                StateFolder.NAME + "/" + Fingerprint.of(Stream.of(pattern)));
    }

    /** The days of each table that a dated name has. */
    public List<Days> shardsOf(String pattern, Path base) {
        return new FileLister(storage, base, pathOf(pattern))
                .shards().shards().stream()
                        .filter(shard -> shard.delta().isPresent())
                        .map(Shard::days)
                        .toList();
    }

    /** A name, which may have fields and stars, as a path. */
    public String pathOf(String name) {
        return FileNames.isPath(name) ? name : root + "/" + name.replaceFirst("\\.", "/");
    }

    /** Whether a folder is that of a table or a dated name here, also when links are followed. */
    public boolean holds(Path folder) {
        Path real = storage.real(folder);
        Path home = storage.real(root);
        return Storage.within(real, home)
                && (real.depth() == home.depth() + 2
                        || (real.depth() == home.depth() + 3
                                && real.getParent().getName().equals(StateFolder.NAME)));
    }

    /** The name under which a trial writes a table that belongs in a folder outside the warehouse. */
    static String standIn(Path folder) {
        return "trial." + folder.getName().replaceAll("[^\\p{Alnum}]+", "_").replaceFirst("^_", "t_") + "_"
                + Fingerprint.of(Stream.of(folder)).substring(0, 6);
    }

    /** Where a cluster's tests and diffs write while they last. */
    public Path scratch() {
        return new Path(root, StateFolder.NAME + "/scratch");
    }

    public static boolean isName(String name) {
        return name.matches(PART + "\\." + PART);
    }

    /** The names of its tables, in order, but for those of datasets that this user may not read. */
    public List<String> tables() {
        return names(table -> TableVersion.hasLog(storage, table));
    }

    public List<String> tablesAndViews() {
        return names(table -> TableVersion.hasLog(storage, table) || StoredView.isIn(storage, table));
    }

    private List<String> names(Predicate<Path> wanted) {
        return folders(root)
                .filter(storage::mayRead)
                .flatMap(dataset ->
                        folders(dataset).filter(wanted).map(table -> dataset.getName() + "." + table.getName()))
                .toList();
    }

    private Stream<Path> folders(Path parent) {
        return storage.list(parent).stream()
                .filter(FileStatus::isDirectory)
                .map(FileStatus::getPath)
                .filter(path -> PART.matcher(path.getName()).matches());
    }
}
